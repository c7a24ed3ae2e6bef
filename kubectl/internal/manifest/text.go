package manifest

import (
	"fmt"
	"strings"
)

// Enumerate joins at most limit items, and counts the rest.
func Enumerate(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}

// Shorten cuts text to at most limit bytes, on a character boundary.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}
