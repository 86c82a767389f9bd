package kubejson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const byteOrderMark = "\uFEFF"

// reader walks one JSON document and holds it to MaxDepth. The slices that it
// hands out stay valid for as long as the document does.
type reader struct {
	trail

	data   []byte
	source bytes.Buffer // which jsontext reads in place
	tokens jsontext.Decoder
	values int // members and items so far
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// read has walk consume the one value that data must hold.
func read(data []byte, walk func(*reader) error) (strays []string, err error) {
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("invalid JSON: the document is UTF-16; save it as UTF-8")
	}
	r, _ := readers.Get().(*reader)
	defer readers.Put(r)
	r.trail, r.values = trail{steps: r.steps[:0]}, 0
	r.data = withoutByteOrderMark(data)
	r.source = *bytes.NewBuffer(r.data)
	r.tokens.Reset(&r.source, lenient...)

	if err := walk(r); err != nil {
		return nil, withoutInput(err)
	}
	end := r.tokens.InputOffset()
	if len(bytes.TrimLeft(r.data[end:], " \t\r\n")) > 0 {
		return nil, errTrailing(end)
	}
	return r.strays, nil
}

func errTrailing(offset int64) error {
	return fmt.Errorf("invalid JSON: more follows the document, at offset %d", offset)
}

func withoutByteOrderMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte(byteOrderMark)) }

// withoutInput rewords jsontext's errors, which quote what they stumbled on.
func withoutInput(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("invalid JSON: the document is empty")
	case !isSyntax:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("invalid JSON: the document breaks off at offset %d", syntax.ByteOffset)
	default:
		return fmt.Errorf("invalid JSON: unexpected character at offset %d", syntax.ByteOffset)
	}
}

// peek returns the kind of the next token. A syntax error shows at the next read.
func (r *reader) peek() jsontext.Kind { return r.tokens.PeekKind() }

// token consumes one token.
func (r *reader) token() error {
	_, err := r.tokens.ReadToken()
	if err == nil && r.tokens.StackDepth() > MaxDepth {
		return errTooDeep
	}
	return err
}

// mismatch refuses the next value, for its syntax if that is wrong too.
func (r *reader) mismatch(want string) error {
	if err := r.token(); err != nil {
		return err
	}
	return r.mustBe(want)
}

// literal consumes a string, number or keyword, and returns it as written.
func (r *reader) literal() ([]byte, error) {
	value, err := r.tokens.ReadValue()
	end := int(r.tokens.InputOffset())
	return r.data[end-len(value) : end], err
}

// text consumes a string, and returns what it stands for.
func (r *reader) text(want string) ([]byte, error) {
	if r.peek() != '"' {
		return nil, r.mismatch(want)
	}
	quoted, err := r.literal()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1], nil
	}
	// The only error left is invalid UTF-8, which has been replaced.
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text, nil
}

// members consumes an object. visit consumes the value of each member.
func (r *reader) members(visit func(name []byte) error) error {
	if r.peek() != '{' {
		return r.mismatch("an object")
	}
	if err := r.token(); err != nil {
		return err
	}
	for r.peek() != '}' {
		name, err := r.text("an object")
		if err != nil {
			return err
		}
		if r.values++; r.values > MaxValues {
			return ErrTooMany
		}
		r.enterMember(name)
		if err := visit(name); err != nil {
			return err
		}
		r.leave()
	}
	return r.token()
}

// items consumes a list. visit consumes each item.
func (r *reader) items(visit func() error) error {
	if r.peek() != '[' {
		return r.mismatch("a list")
	}
	if err := r.token(); err != nil {
		return err
	}
	for i := 0; r.peek() != ']'; i++ {
		if r.values++; r.values > MaxValues {
			return ErrTooMany
		}
		r.enterItem(i)
		if err := visit(); err != nil {
			return err
		}
		r.leave()
	}
	return r.token()
}

// skip consumes any value. Unlike jsontext's SkipValue, it minds MaxDepth.
func (r *reader) skip() error {
	for depth := r.tokens.StackDepth(); ; {
		if err := r.token(); err != nil || r.tokens.StackDepth() <= depth {
			return err
		}
	}
}
