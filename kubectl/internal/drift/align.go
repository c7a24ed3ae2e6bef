package drift

import (
	"cmp"
	"slices"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// absent is the position of an element that one of two lists lacks.
const absent = -1

// pair gives an element's position in the old list and in the new one.
type pair struct{ from, to int }

// alignment says which elements of two versions of a list are the same one.
type alignment struct {
	key       string // the field that tells them apart, if there is one
	pairs     []pair // in the new list's order, then those that were removed
	reordered bool
}

// align pairs elements by mergeKey or name, or else by content.
func align(before, after []any, mergeKey string) alignment {
	for _, key := range []string{mergeKey, "name"} {
		old, oldKeyed := keysOf(before, key)
		now, nowKeyed := keysOf(after, key)
		if oldKeyed && nowKeyed {
			return newAlignment(key, matchEqual(old, now), len(before))
		}
	}
	from := matchEqual(contents(before), contents(after))
	matchSimilar(before, after, from)
	return newAlignment("", from, len(before))
}

// newAlignment takes the old position of each element of the new list.
func newAlignment(key string, from []int, oldLength int) alignment {
	a, last := alignment{key: key}, absent
	for to, i := range from {
		a.pairs = append(a.pairs, pair{i, to})
		if i != absent {
			a.reordered, last = a.reordered || i < last, i
		}
	}
	for _, i := range unmatched(from, oldLength) {
		a.pairs = append(a.pairs, pair{i, absent})
	}
	return a
}

func unmatched(from []int, oldLength int) (positions []int) {
	taken := make([]bool, oldLength)
	for _, i := range from {
		if i != absent {
			taken[i] = true
		}
	}
	for i := range oldLength {
		if !taken[i] {
			positions = append(positions, i)
		}
	}
	return positions
}

// keysOf returns each element's key, if each has its own.
func keysOf(list []any, key string) ([]string, bool) {
	keys, seen := make([]string, len(list)), map[string]bool{}
	for i, element := range list {
		match := identify(element, []string{key})
		if match == nil || seen[match[0].Value] {
			return nil, false
		}
		keys[i], seen[match[0].Value] = match[0].Value, true
	}
	return keys, true
}

func contents(list []any) []string {
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = string(manifest.JSON(element))
	}
	return texts
}

// matchEqual returns the old position of each new text. The common end is
// matched first, so that a repeated text does not read as having moved.
func matchEqual(before, after []string) []int {
	from, end := make([]int, len(after)), 0
	for ; end < min(len(before), len(after)) && before[len(before)-1-end] == after[len(after)-1-end]; end++ {
		from[len(after)-1-end] = len(before) - 1 - end
	}
	positions := map[string][]int{}
	for i, text := range before[:len(before)-end] {
		positions[text] = append(positions[text], i)
	}
	for to, text := range after[:len(after)-end] {
		from[to] = absent
		if free := positions[text]; len(free) > 0 {
			from[to], positions[text] = free[0], free[1:]
		}
	}
	return from
}

// matchSimilar pairs each new element that is left with an old one that it is an
// edit of. It looks only a few elements ahead, which keeps long lists cheap.
func matchSimilar(before, after []any, from []int) {
	const lookahead = 16
	free, last := unmatched(from, len(before)), absent
	for to, element := range after {
		if from[to] == absent && len(free) > 0 {
			near := free[:min(len(free), lookahead)]
			best := slices.MaxFunc(near, func(a, b int) int {
				return cmp.Compare(similarity(before[a], element), similarity(before[b], element))
			})
			// An element that takes the very place of another is an edit of it too, if they are at all alike.
			inPlace := near[0] == last+1 && (to+1 == len(after) && near[0]+1 == len(before) || to+1 < len(after) && from[to+1] == near[0]+1)
			switch {
			case similarity(before[best], element) > 0.5:
				from[to], free = best, free[slices.Index(near, best)+1:]
			case inPlace && (similarity(before[near[0]], element) > 0 || slices.Equal(sortedKeys(asMap(before[near[0]])), sortedKeys(asMap(element)))):
				from[to], free = near[0], free[1:]
			}
		}
		if from[to] != absent {
			last = from[to]
			// An edit stays between the same neighbours.
			for len(free) > 0 && free[0] < last {
				free = free[1:]
			}
		}
	}
}

// similarity is the share of two maps' fields that are equal.
func similarity(a, b any) float64 {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	same := 0
	for name, value := range x {
		if manifest.Equal(value, y[name]) {
			same++
		}
	}
	return float64(same) / float64(max(len(x), len(y), 1))
}
