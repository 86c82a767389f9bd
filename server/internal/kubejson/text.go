package kubejson

import (
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// escapes holds the JSON for each ASCII character that cannot stand for itself.
var escapes = func() (table [utf8.RuneSelf]string) {
	for c := range table {
		if quoted, _ := jsontext.AppendQuote(nil, string(rune(c))); len(quoted) > len(`"c"`) {
			table[c] = string(quoted[1 : len(quoted)-1])
		}
	}
	return table
}()

// AppendString appends s as a JSON string. Invalid UTF-8 becomes U+FFFD, and
// U+2028 and U+2029 are escaped, since some readers take them to end a line.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(s); {
		var escape string
		size := 1
		if c := s[i]; c < utf8.RuneSelf {
			escape = escapes[c]
		} else {
			escape, size = escapeRune(s[i:])
		}
		if escape != "" {
			dst = append(append(dst, s[copied:i]...), escape...)
			copied = i + size
		}
		i += size
	}
	return append(append(dst, s[copied:]...), '"')
}

func escapeRune(s string) (escape string, size int) {
	r, size := utf8.DecodeRuneInString(s)
	switch r {
	case utf8.RuneError:
		escape = "\uFFFD"
	case '\u2028':
		escape = `\u2028`
	case '\u2029':
		escape = `\u2029`
	}
	return escape, size
}

// lenient accepts what encoding/json accepts, and writes strings as AppendString does.
var lenient = []jsontext.Options{
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.EscapeForJS(true),
}

// appendRawObject appends text without its whitespace, or {} if text is not a
// JSON object within MaxDepth.
func appendRawObject[Text string | []byte](dst []byte, text Text) []byte {
	out, err := jsontext.AppendFormat(dst, text, lenient...)
	if err != nil || out[len(dst)] != '{' || tooDeep(out[len(dst):]) {
		return append(dst, "{}"...)
	}
	return out
}

// tooDeep measures JSON that is known to be valid, which takes no tokenizer.
func tooDeep(json []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(json) && depth <= MaxDepth; i++ {
		switch c := json[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}
