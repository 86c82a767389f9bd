package display

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"github.com/garret-io/garret/server/manifest"
)

// Format is the value of an --output flag.
type Format string

// The formats. Text is for people, and the others are what REST would answer.
const (
	Text Format = "text"
	JSON Format = "json"
	YAML Format = "yaml"
)

func (f *Format) String() string { return string(*f) }

// Type names the value in a command's help.
func (*Format) Type() string { return "format" }

// Set accepts the name of a format.
func (f *Format) Set(name string) error {
	if *f = Format(name); *f != Text && *f != JSON && *f != YAML {
		return errors.New("the formats are text, json and yaml")
	}
	return nil
}

// Print shows a message, or in the format [Text] the rows that stand for it.
func (f *Format) Print(w io.Writer, message proto.Message, rows ...[]string) (err error) {
	var document []byte
	switch *f {
	case JSON:
		document, err = indentedJSON(message)
	case YAML:
		document, err = manifest.YAML(message)
	default:
		return Table(w, rows)
	}
	if err == nil {
		_, err = w.Write(document)
	}
	return err
}

func indentedJSON(message proto.Message) ([]byte, error) {
	// JSON lets DEL, the C1 controls and the bidirectional ones stand for themselves.
	var escaped, indented bytes.Buffer
	for _, char := range string(manifest.JSON(message)) {
		if unsafe(char) {
			fmt.Fprintf(&escaped, `\u%04x`, char)
		} else {
			escaped.WriteRune(char)
		}
	}
	err := json.Indent(&indented, escaped.Bytes(), "", "  ")
	return append(indented.Bytes(), '\n'), err
}
