package sieve

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// lenient takes whatever Kubernetes stores, also inside a list, so that one
// tenant's odd object cannot break everyone's answers.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func marshal(value any) (jsontext.Value, error) { return json.Marshal(value, lenient) }

type typeMeta struct {
	Kind       string `json:"kind,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
}

// isTable minds the group, since custom resources may be called Table too.
func (t typeMeta) isTable() bool {
	return t.Kind == kindTable && strings.HasPrefix(t.APIVersion, metav1.GroupName+"/")
}

// head is as much of an object as sifting needs.
type head struct {
	typeMeta

	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Version   string `json:"resourceVersion"`
	} `json:"metadata"`
}

// item is an object, or a table's row with the head of its object.
type item struct {
	head

	raw jsontext.Value
}

func parseItem(raw jsontext.Value, isRow bool) (item, error) {
	var parsed struct {
		Object head `json:"object"`
	}
	var into any = &parsed.Object
	if isRow {
		into = &parsed
	}
	err := json.Unmarshal(raw, into, lenient)
	return item{parsed.Object, raw}, err
}

// key sorts as Kubernetes' storage does.
func (i item) key() string { return i.Metadata.Namespace + "/" + i.Metadata.Name }

// row is a row of a table.
type row struct {
	Cells      jsontext.Value `json:"cells"`
	Conditions jsontext.Value `json:"conditions,omitzero"`
	Object     jsontext.Value `json:"object"`
}

func withoutObject(raw jsontext.Value) (jsontext.Value, error) {
	var r row
	if err := json.Unmarshal(raw, &r, lenient); err != nil {
		return nil, err
	}
	r.Object = nil
	return marshal(r)
}

// envelope is all that is kept of a list or a table besides its items.
// Whatever else it says, such as how many remain, is about the whole cluster.
type envelope struct {
	typeMeta

	Metadata listMeta       `json:"metadata"`
	Columns  jsontext.Value `json:"columnDefinitions,omitzero"`

	hasRows bool
}

type listMeta struct {
	Version  string `json:"resourceVersion,omitempty"`
	Continue string `json:"continue,omitempty"`
}

// itemType is what the items of a built-in list leave unsaid.
func (e *envelope) itemType() typeMeta {
	return typeMeta{Kind: strings.TrimSuffix(e.Kind, "List"), APIVersion: e.APIVersion}
}

// visitor gets each item, which is valid only during the call, and as much of
// the envelope as came before it. Custom resources' kind and metadata come last.
type visitor func(*envelope, item) error

// scan reads a list or a table, holding one item at a time.
func scan(r io.Reader, visit visitor) (*envelope, error) {
	decoder := newDecoder(r)
	if err := expect(decoder, '{'); err != nil {
		return nil, err
	}
	e := new(envelope)
	fields := map[string]any{"kind": &e.Kind, "apiVersion": &e.APIVersion, "metadata": &e.Metadata, "columnDefinitions": &e.Columns}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		switch name := token.String(); {
		case name == "items" || name == "rows":
			e.hasRows = name == "rows"
			err = scanItems(decoder, e, visit)
		case fields[name] != nil:
			err = json.UnmarshalDecode(decoder, fields[name])
		default:
			err = decoder.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
	return e, expect(decoder, '}')
}

func scanItems(decoder *jsontext.Decoder, e *envelope, visit visitor) error {
	if decoder.PeekKind() == 'n' {
		return decoder.SkipValue()
	}
	if err := expect(decoder, '['); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		raw, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		next, err := parseItem(raw, e.hasRows)
		if err != nil {
			return err
		}
		if err := visit(e, next); err != nil {
			return err
		}
	}
	return expect(decoder, ']')
}

func expect(decoder *jsontext.Decoder, kind jsontext.Kind) error {
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return errors.New("not a list")
	}
	return err
}
