package render

import (
	"compress/gzip"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/problem"
)

// The other 97 functions are checked against recorded output, through the CLI.
func TestFunctionsWithNoRecordedOutput(t *testing.T) {
	if count := len(functions()); count != 104 {
		t.Errorf("%d functions", count)
	}
	t.Setenv("HOME", "/home/somebody")
	t.Chdir(t.TempDir())
	dir, _ := os.Getwd()
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	sealed, _ := rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("opened")) //nolint:staticcheck // It is the scheme that rsadecrypt reads.
	vars := map[string]string{
		"sealed": base64.StdEncoding.EncodeToString(sealed),
		"key":    string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}
	for call, want := range map[string]string{
		`abspath("a")`: regexp.QuoteMeta(dir) + "/a", `pathexpand("~/a")`: "/home/somebody/a", `bcrypt("a", 4)`: `\$2a\$04\$.{53}`, `rsadecrypt(sealed, key)`: "opened",
		`timestamp()`: `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`, `uuid()`: `[0-9a-f-]{36}`,
		`length(list()) + length(map()) + length(matchkeys(["a"], [1], ["2"])) + length(transpose({}))`: "0",
	} {
		if got, err := Template("f", "${"+call+"}", vars); err != nil || !regexp.MustCompile("^"+want+"$").MatchString(got) {
			t.Errorf("%s gave %q, %v", call, got, err)
		}
	}
	zipped, _ := Template("f", `${base64gzip("test")}`, nil)
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(zipped)))
	if err != nil {
		t.Fatal(err)
	}
	if plain, _ := io.ReadAll(reader); string(plain) != "test" {
		t.Errorf("base64gzip gave %s", zipped)
	}
}

func TestTemplateErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("self", []byte(`${templatefile("self", {})}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"${missing}", "${", `${lookup({}, "a")}`, `${index([], 1)}`, `${map("a")}`, `${length(1)}`, `${templatefile("self", {})}`, `${filemd5("none")}`} {
		_, err := Template("f.yaml", "a: 1\nb: "+bad, nil)
		if err == nil || !strings.HasPrefix(err.Error(), "f.yaml, line 2: ") || !strings.Contains(problem.Text(err), "disable_template") || strings.Contains(err.Error(), "panic") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}
