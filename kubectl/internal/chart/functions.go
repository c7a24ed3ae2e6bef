package chart

import (
	"encoding/base64"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// dice is where a render gets its random text and its time. Terraform plans
// twice and wants the same both times, so a plan uses two sets of stand-ins that
// differ in every character. The fields that then differ are the generated ones.
type dice int

const (
	firstStandIns dice = iota
	secondStandIns
	realDice
)

// neverTheSame need no stand-in: no two of their results are equal, by any chance.
var neverTheSame = []string{
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// functions replaces the template functions that give another result each time.
// They set *thrown when one is called.
func (d dice) functions(thrown *bool) template.FuncMap {
	all, functions := sprig.TxtFuncMap(), d.standIns()
	for name := range functions {
		if d == realDice {
			functions[name] = all[name]
		}
	}
	for _, name := range neverTheSame {
		functions[name] = all[name]
	}
	for name, function := range functions {
		inner := reflect.ValueOf(function)
		functions[name] = reflect.MakeFunc(inner.Type(), func(args []reflect.Value) []reflect.Value {
			*thrown = true
			return inner.Call(args)
		}).Interface()
	}
	// Sprig's own give a map's entries in any order.
	functions["keys"] = func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	}
	functions["values"] = func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	}
	return functions
}

func (d dice) standIns() template.FuncMap {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	stream := rand.New(rand.NewPCG(1, 1))
	from := func(alphabet string) func(int) string {
		return func(length int) string {
			text := make([]byte, max(length, 0))
			for i := range text {
				text[i] = alphabet[(stream.IntN(len(alphabet))+int(d))%len(alphabet)]
			}
			return string(text)
		}
	}
	hex, second := from("0123456789abcdef"), d == secondStandIns
	return template.FuncMap{
		"randAlphaNum": from(letters), "randAlpha": from(letters), "randAscii": from(letters), "randNumeric": from("123456789"),
		"randBytes": func(length int) string { return base64.StdEncoding.EncodeToString([]byte(from(letters)(length))) },
		"uuidv4":    func() string { return hex(8) + "-" + hex(4) + "-4" + hex(3) + "-8" + hex(3) + "-" + hex(12) },
		"randInt":   func(low, high int) int { return low + int(d)*(high-1-low) },
		"ago":       func(any) string { return (time.Second + time.Duration(d)*10000*time.Hour).String() },
		// One is before any date that a template may compare it with, and one after.
		"now": func() time.Time {
			if second {
				return time.Date(2098, 11, 24, 21, 47, 58, 987654321, time.UTC)
			}
			return time.Date(2001, 2, 3, 4, 5, 6, 123456789, time.UTC)
		},
		"shuffle": func(text string) string {
			if runes := []rune(text); second && text != "" {
				return string(append(runes[1:], runes[0]))
			}
			return text
		},
	}
}
