package render

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"text/template"

	"github.com/garret-io/garret/server/internal/sandbox"
)

var renderJob = sandbox.Job[struct{}, struct{}]{Name: "render", Work: func(ctx context.Context, parent sandbox.Parent, _ struct{}) (struct{}, error) {
	var last answer
	for {
		next, err := exchange(ctx, parent, last)
		if next == nil {
			return struct{}{}, err
		}
		last = next.execute()
	}
}}

type answer struct {
	Outputs [][]byte
	Fault   *Error
}

func (a answer) outcome() outcome {
	if a.Fault != nil {
		return outcome{err: a.Fault}
	}
	return outcome{outputs: a.Outputs}
}

// exchange gives the parent an answer, and returns the next order, or nil if there is none.
func exchange(ctx context.Context, parent sandbox.Parent, last answer) (*order, error) {
	body, err := json.Marshal(last)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://parent/", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := parent.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return nil, nil
	}
	next := new(order)
	if err := json.NewDecoder(response.Body).Decode(next); err != nil {
		return nil, err
	}
	return next, nil
}

func (o order) execute() answer {
	dot, room := o.dot(), maxOutput
	outputs := make([][]byte, len(o.Templates))
	for i, text := range o.Templates {
		output := boundedBuffer{bytes: []byte{}, room: room}
		parsed, err := parse(string(text))
		if err == nil {
			err = parsed.Execute(&output, dot)
		}
		if err != nil {
			return answer{Fault: explain(i, string(text), err)}
		}
		outputs[i], room = output.bytes, output.room
	}
	return answer{Outputs: outputs}
}

// dot has types that no function can change, so no template affects the next.
func (o order) dot() any {
	if o.Groups == nil {
		return asStrings(o.Data)
	}
	groups := map[string]map[string]string{}
	for name, data := range o.Groups {
		groups[name] = asStrings(data)
	}
	return groups
}

func asStrings(data map[string][]byte) map[string]string {
	converted := make(map[string]string, len(data))
	for key, value := range data {
		converted[key] = string(value)
	}
	return converted
}

func parse(text string) (*template.Template, error) {
	return template.New(templateName).Option("missingkey=error").Funcs(functions()).Parse(text)
}

var errTooLong = complaint(fmt.Sprintf("the output is longer than the limit of %d MiB", maxOutput>>20))

type boundedBuffer struct {
	bytes []byte
	room  int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, errTooLong
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}
