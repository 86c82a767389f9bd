package kubejson

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxStrays    = 100
	maxPathBytes = 256
)

// trail follows a walk through a document, and collects the strays on the way.
type trail struct {
	steps  []step
	strays []string
	met    int // strays so far, with those that read the same
}

// step leads to a member by its name, or to an item by its index.
type step struct {
	name  []byte
	index int // negative for a member
}

func (t *trail) enterMember(name []byte) { t.steps = append(t.steps, step{name: name, index: -1}) }
func (t *trail) enterItem(index int)     { t.steps = append(t.steps, step{index: index}) }
func (t *trail) leave()                  { t.steps = t.steps[:len(t.steps)-1] }

// path spells the present place as Kubernetes does: spec.access[0].verbs.
func (t *trail) path() string {
	var path []byte
	for i, s := range t.steps {
		if s.index >= 0 {
			path = fmt.Appendf(path, "[%d]", s.index)
			continue
		}
		if i > 0 {
			path = append(path, '.')
		}
		path = append(path, s.name[:min(len(s.name), maxPathBytes+1)]...)
	}
	return shorten(path)
}

func shorten(text []byte) string {
	if len(text) <= maxPathBytes {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:maxPathBytes]), "") + "..."
}

func (t *trail) unknown()   { t.stray("unknown") }
func (t *trail) duplicate() { t.stray("duplicate") }

func (t *trail) stray(how string) {
	if t.met++; t.met > maxStrays {
		return
	}
	if stray := fmt.Sprintf("%s field %q", how, t.path()); !slices.Contains(t.strays, stray) {
		t.strays = append(t.strays, stray)
	}
}

// mustBe reports that the value at the present place is not what it should be.
func (t *trail) mustBe(want string) error { return &FieldError{Path: t.path(), Want: want} }
