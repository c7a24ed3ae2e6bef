package manifest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParsePath reads the path of one field:
//
//	status.lastOperation.state
//	a[0].b   a.[0].b   a.0.b
//	metadata.labels["app.kubernetes.io/name"]   data.tls\.crt   data.tls.crt
//	status.conditions[type=Ready].reason
func ParsePath(text string) (Path, error) { return parse(text, false) }

// ParsePattern reads a path that may match many fields: * and [*] stand for any
// key or element, and ** for any number of them.
func ParsePattern(text string) (Path, error) { return parse(text, true) }

func parse(text string, pattern bool) (Path, error) {
	p, err := (&pathScanner{rest: strings.TrimPrefix(text, ".")}).path(pattern)
	if err != nil {
		return nil, fmt.Errorf(`invalid path %q: %w; write it like status.phase, spec.ports[0].port, status.conditions[type=Ready].reason or metadata.labels["app.kubernetes.io/name"]`, text, err)
	}
	return p, nil
}

type pathScanner struct{ rest string }

func (s *pathScanner) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *pathScanner) path(pattern bool) (Path, error) {
	var p Path
	for deep := 0; ; {
		next, err := s.step()
		if next.kind == anyDepth {
			deep++
		}
		switch {
		case err != nil:
			return nil, err
		case next.kind >= anyChild && !pattern:
			return nil, errors.New("a wildcard is not allowed here")
		case deep > 2:
			return nil, errors.New("** may appear twice at most")
		// In a pattern, "data..dockerconfigjson" names a key that starts with a dot.
		case next.kind == word && next.name == "" && (!pattern || len(p) == 0 || s.rest == ""),
			len(p) > 0 && p[len(p)-1].String() == "" && next.kind != word:
			return nil, errors.New("a name is missing")
		}
		p = append(p, next)
		if s.rest == "" {
			return p, nil
		}
		if !s.accept(".") && s.rest[0] != '[' {
			return nil, fmt.Errorf("unexpected %q", s.rest)
		}
	}
}

func (s *pathScanner) step() (step, error) {
	if s.accept("[") {
		next, err := s.bracket()
		if err == nil && !s.accept("]") {
			err = errors.New("a ] is missing")
		}
		return next, err
	}
	var name strings.Builder
	kind := word
	for s.rest != "" && !strings.ContainsRune(".[]", rune(s.rest[0])) {
		if s.accept(`\`) {
			if kind = key; s.rest == "" {
				return step{}, errors.New(`it ends in \`)
			}
		}
		name.WriteByte(s.rest[0])
		s.rest = s.rest[1:]
	}
	switch {
	case kind == word && name.String() == "*":
		return step{kind: anyChild}, nil
	case kind == word && name.String() == "**":
		return step{kind: anyDepth}, nil
	}
	return step{kind: kind, name: name.String()}, nil
}

func (s *pathScanner) bracket() (step, error) {
	if s.accept("*") {
		return step{kind: anyChild}, nil
	}
	name, quoted, err := s.token()
	if err != nil {
		return step{}, err
	}
	if strings.HasPrefix(s.rest, "=") {
		return s.selector(name)
	}
	if quoted {
		return step{kind: key, name: name}, nil
	}
	position, err := strconv.Atoi(name)
	if err != nil || position < 0 {
		return step{}, errors.New(`brackets hold an index, a "quoted key" or field=value`)
	}
	return step{kind: index, index: position}, nil
}

func (s *pathScanner) selector(field string) (step, error) {
	result := step{kind: selector}
	for {
		if strings.HasPrefix(field, "?") || !s.accept("=") {
			return step{}, errors.New("select a list element with [field=value]")
		}
		value, _, err := s.token()
		if err != nil {
			return step{}, err
		}
		result.match = append(result.match, Match{field, value})
		if !s.accept(",") {
			return result, nil
		}
		if field, _, err = s.token(); err != nil {
			return step{}, err
		}
	}
}

// token reads a name or value inside brackets.
func (s *pathScanner) token() (text string, quoted bool, err error) {
	s.rest = strings.TrimLeft(s.rest, " ")
	defer func() { s.rest = strings.TrimLeft(s.rest, " ") }()
	switch {
	case strings.HasPrefix(s.rest, `"`):
		if text, err = strconv.QuotedPrefix(s.rest); err != nil {
			return "", true, errors.New(`a " is not closed`)
		}
		s.accept(text)
		text, err = strconv.Unquote(text)
		return text, true, err
	case s.accept("'"):
		if text, s.rest, quoted = strings.Cut(s.rest, "'"); !quoted {
			return "", true, errors.New("a ' is not closed")
		}
		return text, true, nil
	}
	end := strings.IndexAny(s.rest, "=,[]")
	if end < 0 {
		return "", false, errors.New("a ] is missing")
	}
	if text, s.rest = strings.TrimSpace(s.rest[:end]), s.rest[end:]; text == "" {
		return "", false, errors.New("a name or value is missing in brackets")
	}
	return text, false, nil
}
