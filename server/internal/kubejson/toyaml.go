package kubejson

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// ToYAML converts a JSON value to YAML, keeping the order of its members. It is
// for the server's own answers, so [MaxBytes] and [MaxDepth] do not apply.
func ToYAML(json []byte) ([]byte, error) {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(json), lenient...)
	root, err := readNode(tokens)
	if err != nil {
		return nil, withoutInput(err)
	}
	if _, err := tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailing(tokens.InputOffset())
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func readNode(tokens *jsontext.Decoder) (*yaml.Node, error) {
	token, err := tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return readContent(tokens, yaml.MappingNode, '}')
	case '[':
		return readContent(tokens, yaml.SequenceNode, ']')
	case '"':
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: tagString, Value: token.String()}
		if needsQuotes(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
}

func readContent(tokens *jsontext.Decoder, kind yaml.Kind, closing jsontext.Kind) (*yaml.Node, error) {
	node := &yaml.Node{Kind: kind}
	for tokens.PeekKind() != closing {
		child, err := readNode(tokens)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err := tokens.ReadToken()
	return node, err
}

// oldSyntax matches the base-60 numbers and the special keys of YAML 1.1.
var oldSyntax = regexp.MustCompile(`^([-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?|<<|=)$`)

// needsQuotes finds the strings that the encoder would leave bare, but that
// would not be read back the same: what YAML 1.1 gives a meaning, and blocks
// that begin with white space or have unusual line breaks.
func needsQuotes(s string) bool {
	return booleans[s] != "" || oldSyntax.MatchString(s) ||
		strings.TrimLeft(s, " \t\n") != s || strings.ContainsAny(s, "\u0085\u2028\u2029")
}
