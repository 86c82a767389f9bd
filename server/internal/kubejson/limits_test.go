package kubejson_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/garret-io/garret/server/internal/kubejson"
)

// decoders are the ways in for untrusted input.
var decoders = map[string]func([]byte) error{
	"Unmarshal":     func(data []byte) error { _, err := kubejson.Unmarshal(data, newSample()); return err },
	"Check":         func(data []byte) error { _, _, err := kubejson.Check(data); return err },
	"FromYAML":      func(data []byte) error { _, _, err := kubejson.FromYAML(data); return err },
	"YAMLDocuments": func(data []byte) error { _, err := kubejson.YAMLDocuments(data); return err },
}

const tooDeep = "more than 100 levels deep"

func TestSizeLimit(t *testing.T) {
	t.Parallel()
	largest := `{"text":"` + strings.Repeat("a", kubejson.MaxBytes-len(`{"text":""}`)) + `"}`
	for name, decode := range decoders {
		if err := decode([]byte(largest)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if err := decode([]byte(largest + " ")); !errors.Is(err, kubejson.ErrTooLarge) {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	t.Parallel()
	for place, document := range map[string]func(depth int) string{
		"messages":      func(n int) string { return strings.Repeat(`{"child":`, n-1) + "{}" + strings.Repeat("}", n-1) },
		"unknown field": func(n int) string { return `{"bogus":` + nested(n-1) + `}` },
		"free JSON":     func(n int) string { return `{"free":{"a":` + nested(n-2) + `}}` },
		"raw object":    func(n int) string { return `{"raw":{"a":` + nested(n-2) + `}}` },
	} {
		for name, decode := range decoders {
			t.Run(place+"/"+name, func(t *testing.T) {
				if err := decode([]byte(document(kubejson.MaxDepth))); err != nil {
					t.Errorf("at the limit: %v", err)
				}
				wantError(t, decode([]byte(document(kubejson.MaxDepth+1))), tooDeep)
			})
		}
	}
	if _, _, err := kubejson.FromYAML([]byte(strings.Repeat("- ", kubejson.MaxDepth))); err != nil {
		t.Errorf("block YAML at the limit: %v", err)
	}
}

// multiplying returns YAML in which each of twelve levels uses the one before nine times.
func multiplying(first, level string) string {
	yaml := "l0: &l0 " + first + "\n"
	for i := range 12 {
		yaml += fmt.Sprintf("l%d: &l%[1]d "+level+"\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	return yaml
}

// It is not parallel, because it reads the whole process's count of allocated bytes.
func TestYAMLThatGrows(t *testing.T) {
	tooLarge := kubejson.ErrTooLarge.Error()
	long := strings.Repeat("0", 100_000)
	for _, tc := range []struct{ name, yaml, want string }{
		{"aliases", multiplying("lol", "[%[2]s]"), tooLarge},
		{"aliases of numbers", multiplying("1", "[%[2]s]"), tooLarge},
		{"aliases of mappings", multiplying("{a: b}", "[%[2]s]"), tooLarge},
		{"merges that write nothing", multiplying("{}", "{<<: [%[2]s]}"), tooLarge},
		{"a long number that writes little", "- &a {n: " + long + "}" + strings.Repeat("\n- <<: *a", 1000), tooLarge},
		{"alias that lies deeper than its anchor", "- &a " + nested(kubejson.MaxDepth-1) + "\n- [*a]", tooDeep},
		{"documents that are each small", strings.Repeat("---\n[&a x"+long+", *a, *a, *a]\n", 10), tooLarge},
		{"alias within itself", "&a [*a]", tooDeep},
		{"merge within itself", "&a {<<: *a}", tooDeep},
		{"list of merges within itself", "<<: &a [*a]", tooDeep},
		{"blocks", strings.Repeat("- ", kubejson.MaxDepth+1), tooDeep},
		{"a million blocks", strings.Repeat("- ", 1<<20), tooDeep},
		{"a million brackets", "a: " + strings.Repeat("[", 1<<20), tooDeep},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := kubejson.YAMLDocuments([]byte(tc.yaml))
			runtime.ReadMemStats(&after)
			wantError(t, err, tc.want)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16*kubejson.MaxBytes {
				t.Errorf("the refusal allocated %d MiB", allocated>>20)
			}
		})
	}
}

func wideYAML(keys int) []byte {
	var yaml []byte
	for i := range keys {
		yaml = fmt.Appendf(yaml, "key%d: value\n", i)
	}
	return yaml
}

func TestManyStrays(t *testing.T) {
	t.Parallel()
	json, _, err := kubejson.FromYAML(wideYAML(100_000))
	if err != nil {
		t.Fatal(err)
	}
	strays, err := kubejson.Unmarshal(json, newSample())
	if err != nil || len(strays) != 100 || strays[99] != `unknown field "key99"` {
		t.Errorf("got %d strays, %v, want the first 100", len(strays), err)
	}
}
