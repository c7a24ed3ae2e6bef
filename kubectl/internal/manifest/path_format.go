package manifest

import (
	"strconv"
	"strings"
)

// String returns the path in the form that ParsePath reads.
func (p Path) String() string {
	var out strings.Builder
	for _, s := range p {
		text := s.String()
		if out.Len() > 0 && !strings.HasPrefix(text, "[") {
			out.WriteByte('.')
		}
		out.WriteString(text)
	}
	return out.String()
}

func (s step) String() string {
	switch s.kind {
	case index:
		return "[" + strconv.Itoa(s.index) + "]"
	case selector:
		parts := make([]string, len(s.match))
		for i, m := range s.match {
			parts[i] = quoteIfNeeded(m.Field) + "=" + quoteIfNeeded(m.Value)
		}
		return "[" + strings.Join(parts, ",") + "]"
	case anyChild:
		return "*"
	case anyDepth:
		return "**"
	}
	if quoted := quoteIfNeeded(s.name); quoted != s.name && s.kind == key {
		return "[" + quoted + "]"
	}
	return s.name
}

func quoteIfNeeded(text string) string {
	quoted := strconv.Quote(text)
	if text == "" || len(quoted) != len(text)+2 || strings.ContainsAny(text, ".[]=,*' ") {
		return quoted
	}
	return text
}

// MarshalText writes the path into state.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a path of keys and list elements back from state.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	for i, s := range *p {
		(*p)[i].kind = max(s.kind, key)
	}
	return err
}
