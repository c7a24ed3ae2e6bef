package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
	yamlnode "go.yaml.in/yaml/v3"
)

// remark is something to say about the line that lies offset lines into a text.
type remark struct {
	offset int
	text   string
}

type decoded struct {
	value   any
	text    string
	offset  int // lines before it
	size    int // bytes, with aliases expanded
	count   int // itself, and its fields and items at every depth
	repeats []remark
}

var (
	tooLarge = fmt.Sprintf("the document is over the limit of %d MiB once its aliases are expanded: split it", MaxDocument>>20)
	tooMany  = fmt.Sprintf("the text is over the limit of %d fields and list items: split it", MaxValues)
	tooDense = fmt.Sprintf("the document is over the limit of %d colons, commas, dashes and brackets: split it", maxMarks)
	tooDeep  = fmt.Sprintf("the document is nested deeper than the limit of %d levels: flatten it", MaxDepth)
)

// decode reads the text between two document markers: one YAML document, or
// any number of JSON objects. JSON goes first because YAML 1.1, which kubectl
// reads, lacks some of its escapes.
func decode(body string) ([]decoded, *remark) {
	var values []decoded
	if strings.HasPrefix(strings.TrimSpace(body), "{") && countUnquoted(body, ",[{") <= maxMarks {
		values = decodeJSON(body)
	}
	if values == nil {
		if mostValues(body) > maxMarks {
			return nil, &remark{text: tooDense}
		}
		value, problem := decodeYAML(body)
		if problem != nil {
			return nil, problem
		}
		values = []decoded{value}
	}
	for i := range values {
		c := converter{count: 1}
		value, err := c.convert(values[i].value, 1)
		if err != nil {
			return nil, &remark{values[i].offset, err.Error()}
		}
		values[i].value, values[i].size, values[i].count = value, c.size, c.count
	}
	return values, nil
}

// decodeJSON returns nil if body is not wholly JSON.
func decodeJSON(body string) []decoded {
	var values []decoded
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	for start, lines := 0, 0; ; {
		var value any
		if err := decoder.Decode(&value); err != nil {
			if rest, _ := skipPreamble(body[start:]); rest == "" {
				return values
			}
			return nil
		}
		written := body[start:decoder.InputOffset()]
		text := strings.TrimSpace(written)
		start, lines = start+len(written), lines+strings.Count(written, "\n")
		one := decoded{value: value, text: text, offset: lines - strings.Count(text, "\n")}
		// If the value has fewer keys than the text has colons, one was repeated.
		if len(text) <= MaxDocument && countKeys(value) != countUnquoted(text, ":") {
			one.repeats = repeatedKeys(text)
		}
		values = append(values, one)
	}
}

// mostValues bounds the fields and items of a YAML document without parsing it,
// since the parser builds its whole tree before it can be stopped. Each needs a
// mark of its own. Marks in strings count too: only a parser can tell them
// apart, and they are far too few in an object that a cluster would store.
func mostValues(body string) int {
	marks := 0
	for i := range len(body) {
		switch body[i] {
		case ':', '?', ',', '[', '{':
			marks++
		case '-':
			if i+1 == len(body) || body[i+1] <= ' ' || body[i+1] >= utf8.RuneSelf { // some line breaks are not ASCII
				marks++
			}
		}
	}
	return marks
}

// countUnquoted counts the given marks outside the strings of a JSON text.
func countUnquoted(text, marks string) int {
	count, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(marks, text[i]) >= 0:
			count++
		}
	}
	return count
}

func countKeys(value any) int {
	keys := 0
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			keys += 1 + countKeys(child)
		}
	case []any:
		for _, child := range value {
			keys += countKeys(child)
		}
	}
	return keys
}

func decodeYAML(body string) (decoded, *remark) {
	if len(body) > 2*MaxDocument { // no amount of comment explains this; spare the parse
		return decoded{}, &remark{text: tooLarge}
	}
	var result decoded
	decoder := yaml.NewDecoder(strings.NewReader(body))
	decoder.SetStrict(true)
	err := decoder.Decode(&result.value)
	if _, repeated := errors.AsType[*yaml.TypeError](err); repeated {
		// Strict mode keeps the first of two values, and kubectl the last.
		result = decoded{repeats: repeatedKeys(body)}
		decoder = yaml.NewDecoder(strings.NewReader(body))
		err = decoder.Decode(&result.value)
	}
	if err == nil {
		// The parser stops quietly at a line that is indented less than the first.
		if err = decoder.Decode(new(any)); err == nil {
			return result, &remark{text: "a second document starts after an unusual line ending: save the file with LF or CRLF"}
		}
	}
	if errors.Is(err, io.EOF) {
		return result, nil
	}
	return result, explainYAML(err, body)
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:did not|could not|found|mapping|block|control|invalid (?:leading|trailing|Unicode|length))[^\n]*)$`)

// explainYAML passes on the scanner's messages, which are fixed text. The
// decoder's quote the input, which may be a secret, so they are replaced.
func explainYAML(err error, body string) *remark {
	message := err.Error()
	if part := syntaxError.FindStringSubmatch(message); part != nil {
		line, _ := strconv.Atoi(part[1])
		if !strings.HasPrefix(part[2], "did not find expected") || strings.Contains(part[2], "expected comment") {
			line-- // the scanner counts from 1, the parser from 0
		}
		line = max(line, 0)
		return &remark{line, "invalid YAML, " + part[2] + ": " + syntaxAdvice(body, line)}
	}
	switch {
	case strings.HasPrefix(message, "yaml: unknown anchor"):
		return &remark{text: "this document has an alias with no anchor: put a value that starts with * in quotes"}
	case strings.HasPrefix(message, "yaml: invalid map key"):
		return &remark{text: "this document uses a map or list as a key: render {{ placeholders }} first, or put them in quotes"}
	case strings.HasSuffix(message, "excessive aliasing"), strings.HasSuffix(message, "contains itself"):
		return &remark{text: tooLarge}
	case strings.Contains(message, "exceeded max depth"):
		return &remark{text: tooDeep}
	}
	return &remark{text: "this document has a value that does not fit its !!tag or << merge: correct it, or put the value in quotes"}
}

// syntaxAdvice looks for what is hard to see, on the faulty line and the one before.
func syntaxAdvice(body string, offset int) string {
	lines := strings.SplitN(body, "\n", offset+2)
	for _, line := range lines[max(0, min(offset, len(lines))-1):min(offset+1, len(lines))] {
		switch text := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(text, "\t"):
			return "indent with spaces, not tabs"
		case strings.Contains(text, "\u00a0"):
			return "replace the no-break space near this line by a plain one"
		case strings.HasPrefix(text, "```"):
			return "remove the Markdown fence"
		case strings.HasPrefix(text, "//"):
			return "remove the // comment, or start it with #"
		}
	}
	return "check the indentation and the quotes near this line"
}

// repeatedKeys finds the keys that a map spells out twice. Overriding a key
// that came from a << merge is no repeat.
func repeatedKeys(body string) []remark {
	var root yamlnode.Node
	if yamlnode.Unmarshal([]byte(body), &root) != nil {
		return []remark{{text: "a key in this document is repeated, and its last value wins: remove the others"}}
	}
	var repeats []remark
	var visit func(*yamlnode.Node)
	visit = func(node *yamlnode.Node) {
		seen := map[string]bool{}
		for i, child := range node.Content {
			if node.Kind == yamlnode.MappingNode && i%2 == 0 && child.Value != "<<" {
				if seen[child.Value] {
					repeats = append(repeats, remark{child.Line - 1, fmt.Sprintf(
						"the key %q is repeated, and its last value wins: remove one, or add the --- that is missing between two documents", child.Value)})
				}
				seen[child.Value] = true
			}
			visit(child)
		}
	}
	visit(&root)
	return repeats
}
