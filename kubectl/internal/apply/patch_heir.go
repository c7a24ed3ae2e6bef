package apply

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// This file passes fields from one patch to another. If the new patch is applied
// first, it finds the old one's values, and Terraform stores its state before the
// old one, which alone knows the original values, is destroyed. So the old one
// leaves them on the object, encrypted with a key from the new one's state.

// patchedFields are those that a patch has written in this run.
type patchedFields struct {
	seal []byte
	undo []change.Undo
}

func newSeal() []byte {
	seal := make([]byte, 16)
	_, _ = rand.Read(seal) // it never fails
	return seal
}

func sealed(seal []byte) (manifest.Path, cipher.AEAD, error) {
	block, err := aes.NewCipher(seal)
	if err != nil {
		return nil, nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return manifest.Keys("metadata", "annotations", ClientSideManager+"/undo-"+manifest.Digest(seal)), aead, err
}

// unseal returns what has been left on o for the holder of a seal.
func unseal(o manifest.Object, seal []byte) (at manifest.Path, undo []change.Undo) {
	at, aead, err := sealed(seal)
	value, found := at.Get(o)
	if err != nil || !found {
		return nil, nil
	}
	text, _ := base64.StdEncoding.DecodeString(manifest.Text(value))
	if text, err = aead.Open(nil, nil, text, nil); err != nil || json.Unmarshal(text, &undo) != nil {
		return at, nil // somebody has edited it, and the values that the patch found stand
	}
	return at, undo
}

// inherit takes the original values off o, and returns undo with them.
func inherit(o manifest.Object, undo []change.Undo, seal []byte) []change.Undo {
	at, left := unseal(o, seal)
	at.Delete(o)
	undo = slices.Clone(undo)
	for _, original := range left {
		if own := findUndo(undo, original.Path); own != nil {
			own.Earlier, own.Existed, own.Owners = original.Earlier, original.Existed, original.Owners
		}
	}
	return undo
}

// bequeath leaves on o the original values of the fields that p gives up and another
// patch has written in this run. It returns the rest of p's undo.
func (a *Applier) bequeath(o manifest.Object, p *patching) []change.Undo {
	var heirs []patchedFields
	a.ledger.with(func() { heirs = slices.Clone(a.ledger.patched[o.UID()]) })
	rest := slices.Clone(p.record.Undo)
	for _, heir := range heirs {
		at, aead, err := sealed(heir.seal)
		if err != nil || bytes.Equal(heir.seal, p.record.Seal) {
			continue
		}
		_, left := unseal(o, heir.seal)
		rest = slices.DeleteFunc(rest, func(old change.Undo) bool {
			passes := findUndo(heir.undo, old.Path) != nil && !setsField(p.leaves, old.Path)
			if passes {
				left = append(left, old)
			}
			return passes
		})
		if left != nil {
			at.Set(o, base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, manifest.JSON(left), nil)))
		}
	}
	return rest
}
