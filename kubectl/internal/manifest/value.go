package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
)

// JSON renders decoded JSON on one line, with sorted keys.
func JSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic("manifest: an object holds a value that is not JSON")
	}
	return text
}

// Text renders a string as it is, and any other value as JSON.
func Text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return string(JSON(value))
}

// Equal reports whether two decoded JSON values are the same.
func Equal(a, b any) bool { return reflect.DeepEqual(a, b) }

// IsVoid reports whether a value is null, an empty map or an empty list, any of
// which a server may drop.
func IsVoid(value any) bool {
	fields, isMap := value.(map[string]any)
	list, isList := value.([]any)
	return value == nil || (isMap || isList) && len(fields)+len(list) == 0
}

// SHA256 returns the hash of text in hexadecimal.
func SHA256(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Digest returns a short hash of a decoded JSON value.
func Digest(value any) string { return SHA256(string(JSON(value)))[:16] }
