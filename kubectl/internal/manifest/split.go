package manifest

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// Limits on input. Below them, time and memory are linear in its size.
const (
	MaxInput    = 32 << 20
	MaxDocument = 8 << 20
	MaxDepth    = 200
	// MaxValues bounds the documents, fields and list items of a text. They,
	// not its bytes, are what costs memory: up to several hundred bytes each.
	MaxValues = 400_000

	// maxMarks bounds a document before it is parsed. It is above MaxValues so
	// that a ConfigMap may hold its whole megabyte as CSV or JSON.
	maxMarks = 1_000_000

	// maxExpanded keeps many small documents from adding up, through their
	// aliases, to more than any input without aliases could.
	maxExpanded = 2 * MaxInput
)

const (
	bom    = "\ufeff"
	blanks = " \t\r\n" // all that YAML takes for white space
)

// Document is one object of a text.
type Document struct {
	Object Object
	Source string // the file or argument that held it
	Line   int

	text string // as written; empty for an item of a List
}

// Where names the document's place in a message.
func (d Document) Where() string { return fmt.Sprintf("%s, line %d", d.Source, d.Line) }

// Stream is what a text holds.
type Stream struct {
	Documents []Document
	Warnings  []string
}

// Parse reads every document of a YAML or JSON text and expands Lists. Errors
// and warnings name source and a line, and quote no value. After an error, the
// stream holds the documents that came before it.
func Parse(source, text string) (Stream, error) {
	p := parser{source: source}
	text, err := ToUTF8(text)
	if err != nil {
		return Stream{}, fmt.Errorf("%s: %w", source, err)
	}
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	for line, chunk := range chunks(text) {
		if err := p.read(chunk, line); err != nil {
			return p.Stream, err
		}
	}
	return p.Stream, nil
}

// ToUTF8 enforces MaxInput, and converts the UTF-16 that PowerShell saves.
func ToUTF8(text string) (string, error) {
	if len(text) > MaxInput {
		return "", fmt.Errorf("the text is over the limit of %d MiB: split it", MaxInput>>20)
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(text)
	}
	if utf8.ValidString(text) {
		return text, nil
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			break
		}
	}
	return "", fmt.Errorf("line %d is not UTF-8: save the file as UTF-8", number)
}

// chunks cuts text at document markers, and yields each piece with the number
// of its first line. YAML allows no marker inside a scalar, so lines suffice.
// A marker that opens a piece stays in it, as it does in `documents`.
func chunks(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, first, offset, number, ended := 0, 1, 0, 0, false
		for line := range strings.Lines(text) {
			number++
			marker, bare := startMarker(line)
			if offset > start && (marker || ended && !isBlank(line)) {
				if !yield(first, text[start:offset]) {
					return
				}
				start, first, ended = offset, number, false
				if bare {
					start, first = offset+len(line), number+1
				}
			}
			if rest, ok := strings.CutPrefix(line, "..."); ok && isBlank(rest) {
				ended = true
			}
			offset += len(line)
		}
		yield(first, text[start:])
	}
}

// startMarker reports whether a line starts a document, and whether it is bare
// of content. A longer row of dashes counts, as in the other kubectl providers.
func startMarker(line string) (marker, bare bool) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(line, bom), "---")
	if !ok {
		return false, false
	}
	bare = isBlank(strings.TrimLeft(rest, "-"))
	return bare || rest[0] == ' ' || rest[0] == '\t', bare
}

func isBlank(line string) bool {
	line = strings.TrimLeft(line, blanks)
	return line == "" || line[0] == '#'
}

// skipPreamble drops the comments, directives and markers ahead of a chunk's
// content, and counts their lines.
func skipPreamble(chunk string) (body string, skipped int) {
	body = strings.TrimPrefix(chunk, bom)
	for line := range strings.Lines(body) {
		_, bare := startMarker(line)
		if !bare && !isBlank(strings.TrimPrefix(line, "...")) && !strings.HasPrefix(line, "%YAML") {
			break
		}
		if strings.ContainsAny(strings.TrimRight(line, "\r\n"), "\r\u0085\u2028\u2029") {
			break // YAML ends a comment at these too, so content may follow
		}
		body, skipped = body[len(line):], skipped+1
	}
	return body, skipped
}

type parser struct {
	Stream
	source   string
	expanded int
	values   int
}

func (p *parser) read(chunk string, line int) error {
	body, skipped := skipPreamble(chunk)
	if body == "" {
		return nil
	}
	line += skipped
	values, problem := decode(body)
	if problem != nil {
		return fmt.Errorf("%s, line %d: %s", p.source, line+problem.offset, problem.text)
	}
	for _, value := range values {
		document := Document{Source: p.source, Line: line + value.offset, text: value.text}
		if len(values) == 1 {
			document.text = chunk
		}
		if p.values += value.count + len(value.repeats); p.values > MaxValues {
			return fmt.Errorf("%s: %s", document.Where(), tooMany)
		}
		for _, repeat := range value.repeats {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s, line %d: %s", p.source, document.Line+repeat.offset, repeat.text))
		}
		if p.expanded += value.size; p.expanded > maxExpanded {
			return fmt.Errorf("%s: aliases expand the text beyond %d MiB: split it", document.Where(), maxExpanded>>20)
		}
		if err := p.add(document, value.value); err != nil {
			return fmt.Errorf("%s: %w", document.Where(), err)
		}
	}
	return nil
}

// add appends one decoded value, or its items if it is a List.
func (p *parser) add(document Document, value any) error {
	fields, ok := value.(map[string]any)
	if !ok && value != nil {
		return errors.New("the document is not a map of fields such as apiVersion and kind: check its indentation, and that it is a manifest's text and not its file name")
	}
	object := Object(fields)
	if len(object) == 0 {
		return nil
	}
	itemKind, isList := strings.CutSuffix(object.Str("kind"), "List")
	if items, has := object["items"]; !isList || !has || object.Ref().Name != "" || items != nil && object.List("items") == nil {
		document.Object = object
		p.Documents = append(p.Documents, document)
		return nil
	}
	document.text = ""
	for _, item := range object.List("items") {
		// The API server leaves the kind off the items of a typed list.
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil {
			fields["apiVersion"], fields["kind"] = object["apiVersion"], itemKind
		}
		if err := p.add(document, item); err != nil {
			return err
		}
	}
	return nil
}

// Trimmed returns the document's text without surrounding white space, which is
// the form that `documents` has always had. exact is false when the trimming
// changed a value, by taking the final newline off a block scalar or by taking
// a character, such as a no-break space, that is not white space to YAML.
func (d Document) Trimmed() (text string, exact bool) {
	if d.text == "" {
		d.text = d.Object.YAML()
	}
	text = strings.TrimSpace(d.text)
	if body, _ := skipPreamble(d.text); strings.HasPrefix(body, " ") && !d.readsFrom(text) {
		// The first line of an indented document needs its indentation.
		text = strings.TrimRight(body, blanks)
	}
	harmless := text == strings.Trim(d.text, blanks) && !strings.ContainsAny(text, "|>")
	return text, harmless || d.readsFrom(text)
}

func (d Document) readsFrom(text string) bool {
	stream, err := Parse(d.Source, text)
	return err == nil && len(stream.Documents) == 1 && Equal(stream.Documents[0].Object, d.Object)
}

// Index maps documents by key, and refuses two that share one.
func Index(documents []Document, key func(Object) string) (map[string]Document, error) {
	index := make(map[string]Document, len(documents))
	for _, document := range documents {
		ref := document.Object.Ref()
		if ref.Kind == "" {
			return nil, fmt.Errorf("%s: the document has no kind: add one, or leave the document out", document.Where())
		}
		name := key(document.Object)
		if first, taken := index[name]; taken {
			return nil, fmt.Errorf("%s: duplicate %s, first seen at %s: remove or rename one of them", document.Where(), ref, first.Where())
		}
		index[name] = document
	}
	return index, nil
}
