package render

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"time"

	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var fileBase64 = filesystem.MakeFileFunc(".", true)

// textFunctions are the functions on strings and files that no library has.
func textFunctions() map[string]function.Function {
	toBase64 := base64.StdEncoding.EncodeToString
	return map[string]function.Function{
		"base64gzip":       onText(base64Gzip),
		"base64sha256":     onText(hashed(sha256.New, toBase64)),
		"base64sha512":     onText(hashed(sha512.New, toBase64)),
		"filebase64sha256": onFile(hashed(sha256.New, toBase64)),
		"filebase64sha512": onFile(hashed(sha512.New, toBase64)),
		"filemd5":          onFile(hashed(md5.New, hex.EncodeToString)),
		"filesha1":         onFile(hashed(sha1.New, hex.EncodeToString)),
		"filesha256":       onFile(hashed(sha256.New, hex.EncodeToString)),
		"filesha512":       onFile(hashed(sha512.New, hex.EncodeToString)),
		"replace":          dynamic(stdlib.ReplaceFunc.Params(), nil, replace),
		"timestamp": dynamic(nil, nil, func([]cty.Value) (cty.Value, error) {
			return cty.StringVal(time.Now().UTC().Format(time.RFC3339)), nil
		}),
	}
}

type transform func([]byte) (string, error)

func onText(apply transform) function.Function {
	return dynamic([]function.Parameter{{Name: "str", Type: cty.String}}, nil, func(args []cty.Value) (cty.Value, error) {
		text, err := apply([]byte(args[0].AsString()))
		return cty.StringVal(text), err
	})
}

// onFile reads through filebase64, which takes any bytes and expands ~.
func onFile(apply transform) function.Function {
	return dynamic(fileBase64.Params(), nil, func(args []cty.Value) (cty.Value, error) {
		encoded, err := fileBase64.Call(args)
		if err != nil {
			return cty.NilVal, err
		}
		content, err := base64.StdEncoding.DecodeString(encoded.AsString())
		if err != nil {
			return cty.NilVal, err
		}
		text, err := apply(content)
		return cty.StringVal(text), err
	})
}

func hashed(algorithm func() hash.Hash, encode func([]byte) string) transform {
	return func(content []byte) (string, error) {
		h := algorithm()
		_, err := h.Write(content)
		return encode(h.Sum(nil)), err
	}
}

// base64Gzip flushes before it closes, as Terraform does: the bytes would differ otherwise.
func base64Gzip(content []byte) (string, error) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write(content)
	err = errors.Join(err, writer.Flush(), writer.Close())
	return base64.StdEncoding.EncodeToString(compressed.Bytes()), err
}

// replace takes a substring between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if find := args[1].AsString(); len(find) > 1 && find[0] == '/' && find[len(find)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(find[1:len(find)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}
