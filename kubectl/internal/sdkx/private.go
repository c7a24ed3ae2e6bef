package sdkx

import (
	"context"
	"encoding/json"
	"reflect"
)

// privateField sits beside the SDK's own keys in the private JSON object.
const privateField = "kubectl"

type privateKey struct{}

func privateFields(private []byte) (fields map[string]json.RawMessage) {
	if json.Unmarshal(private, &fields) != nil || fields == nil {
		return map[string]json.RawMessage{} // none, or another provider's
	}
	return fields
}

// ReadPrivate returns our part of a resource's private state, or the zero P.
func ReadPrivate[P any](private []byte) (*P, error) {
	ours := new(P)
	if text := privateFields(private)[privateField]; text != nil {
		return ours, json.Unmarshal(text, ours)
	}
	return ours, nil
}

func withPrivate[P any](ctx context.Context, private []byte) (context.Context, *P, error) {
	ours, err := ReadPrivate[P](private)
	return context.WithValue(ctx, privateKey{}, ours), ours, err
}

// storePrivate returns private state with ours in place of any earlier one.
func storePrivate[P any](private []byte, ours *P) (_ []byte, err error) {
	fields := privateFields(private)
	if fields[privateField] == nil && reflect.ValueOf(*ours).IsZero() {
		return private, nil
	}
	if fields[privateField], err = json.Marshal(ours); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
