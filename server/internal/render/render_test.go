package render

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/garret-io/garret/server/internal/sandbox"
)

func init() { sandbox.Serve(Job()) }

func TestErrorsHoldNoValue(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	data := map[string][]byte{"a": []byte(secret), "trap": []byte(`>: map has no entry for key "` + secret + `"`)}
	for text, want := range map[string]string{
		"\n\n{{ .missing }}":                          `line 3: the data has no key "missing"`,
		"{{ fail .a }}":                               "line 1: the function fail failed; its message is withheld",
		"{{ fail .trap }}":                            "the function fail failed",
		`{{ mustToDate "2006" .a }}`:                  "the function mustToDate failed",
		`{{ index .a .a }}`:                           "the function index failed",
		"{{ range .a }}{{ end }}":                     "wrong type",
		"{{ range .trap }}{{ end }}":                  "wrong type",
		"{{ .a | pkcs12key }}":                        "the function pkcs12key failed: the data is not a PKCS#12 archive",
		"{{ 9" + secret + " }}":                       "line 1: this is not the syntax",
		`{{ env "HOME" }}`:                            "there is no function env",
		`{{ expandenv "$HOME" }}`:                     "there is no function expandenv",
		`{{ getHostByName "localhost" }}`:             "there is no function getHostByName",
		`{{ range 3 }}{{ repeat 999999 "x" }}{{end}}`: "the output is longer than the limit of 2 MiB",
	} {
		fault := order{Templates: asBytes([]string{"{{ .a }}", text}), Data: data}.execute().Fault
		if fault == nil || fault.Index != 1 || !strings.Contains(fault.Error(), want) || strings.Contains(fault.Error(), secret) {
			t.Errorf("%s: got %#v, want %q", text, fault, want)
		}
	}
}

func TestRunner(t *testing.T) {
	t.Parallel()
	runner := New(slog.New(slog.DiscardHandler))

	// One call's fault, even one that ends the child, is no other's.
	var calls sync.WaitGroup
	for i := range 100 {
		calls.Go(func() {
			value, text, want := fmt.Sprint("\xff\x00", i), "\xfe{{ .a }}", ""
			switch i {
			case 30:
				text, want = `{{ repeat 100000000000 "x" }}`, "limit of 512 MiB of memory"
			case 60:
				text, want = "{{ .b }}", `no key "b"`
			}
			got, err := runner.Render(t.Context(), "ana", []string{text}, map[string][]byte{"a": []byte(value)})
			if want != "" && !strings.Contains(fmt.Sprint(err), want) || want == "" && (err != nil || string(got[0]) != "\xfe"+value) {
				t.Errorf("call %d: got %q, %v", i, got, err)
			}
		})
	}
	calls.Wait()

	_, err := runner.RenderGroups(t.Context(), "ana", []string{"{{ .a.b }}", "{{ .a.c }}"}, map[string]map[string][]byte{"a": {"b": nil}})
	if fault, ok := errors.AsType[*Error](err); !ok || fault.Index != 1 {
		t.Errorf("got %v, want a fault of the second template", err)
	}

	random := func(memo *Memo, value string) string {
		got, err := memo.Render(t.Context(), runner, "ana", []string{"{{ randAlphaNum 20 }}"}, map[string][]byte{"a": []byte(value)})
		if err != nil {
			t.Fatal(err)
		}
		return string(got[0])
	}
	var own, other Memo
	if first := random(&own, "1"); first != random(&own, "1") || first == random(&other, "1") || first == random(&own, "2") {
		t.Error("a random value must stay for one memo and one input, and for no other")
	}
}
