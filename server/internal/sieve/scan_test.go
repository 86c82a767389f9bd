package sieve

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func scanKeys(document string) (keys []string, list *envelope, err error) {
	list, err = scan(iotest.OneByteReader(strings.NewReader(document)), func(_ *envelope, i item) error {
		keys = append(keys, i.key())
		return nil
	})
	return keys, list, err
}

func TestScan(t *testing.T) {
	t.Parallel()
	const (
		meta   = `"metadata":{"resourceVersion":"7","continue":"next"}`
		object = `"metadata":{"namespace":"a","name":"x"}`
		decoy  = `{"namespace":"b","name":"y"}`
	)
	deep := strings.Repeat("[", maxDepth-1) + `"\"]\\"` + strings.Repeat("]", maxDepth-1)
	for name, tc := range map[string]struct {
		document string
		want     []string
	}{
		"built-in":        {`{"kind":"PodList",` + meta + `,"items":[{` + object + `},{"metadata":` + decoy + `}]}`, []string{"a/x", "b/y"}},
		"custom":          {`{"items":[{` + object + `}],"kind":"WidgetList",` + meta + `}`, []string{"a/x"}},
		"table":           {`{"kind":"Table",` + meta + `,"rows":[{"cells":["b"],"object":{` + object + `}}]}`, []string{"a/x"}},
		"bare row":        {`{"kind":"Table",` + meta + `,"rows":[{"cells":["b"],"object":null}]}`, []string{"/"}},
		"null items":      {`{` + meta + `,"items":null}`, nil},
		"lookalike names": {`{` + meta + `,"items":[{` + object + `,"Metadata":` + decoy + `,"object":{"metadata":` + decoy + `}}]}`, []string{"a/x"}},
		"odd content":     {`{` + meta + `,"items":[{` + object + `,"spec":{"k":"` + "\xff" + `","k":"\ud800"}}]}`, []string{"a/x"}},
		"deep content":    {`{` + meta + `,"items":[{` + object + `,"spec":` + deep + `}]}`, []string{"a/x"}},
	} {
		keys, list, err := scanKeys(tc.document)
		if err != nil || !slices.Equal(keys, tc.want) || list.Metadata != (listMeta{Version: "7", Continue: "next"}) {
			t.Errorf("%s: got %q in %+v, %v; want %q", name, keys, list, err, tc.want)
		}
	}
}

func TestScanRefusesWhatIsNotAWholeList(t *testing.T) {
	t.Parallel()
	const whole = `{"kind":"PodList","items":[{"metadata":{"name":"x"}},{"metadata":{"name":"y"}}],"metadata":{}}`
	documents := []string{`[]`, `<html>`, `{"items":{}}`, `{"items":[1]}`}
	for length := range len(whole) {
		documents = append(documents, whole[:length])
	}
	for _, document := range documents {
		if _, _, err := scanKeys(document); err == nil {
			t.Errorf("%q passed for a list", document)
		}
	}
}
