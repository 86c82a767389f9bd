// Package kubejson gives any protobuf message the JSON and YAML form that
// Kubernetes clients expect.
//
// Encoding never fails, and equal messages give equal bytes. It differs from
// protojson where Kubernetes does: apiVersion and kind lead an object, 64-bit
// integers are numbers, and times have whole seconds.
//
// Decoding is as lenient as kube-apiserver. Unknown and repeated fields come
// back as "strays", worded for a Warning header, and the caller decides whether
// they matter. Input is bounded by [MaxBytes], [MaxValues] and
// [MaxDepth], and is never changed. Errors and strays name fields and positions but quote no value,
// apiVersion and kind aside, so they are safe to show and to log.
package kubejson

import "fmt"

const (
	// MaxBytes is the size of the largest input, and of the JSON that YAML may expand to.
	MaxBytes = 3 << 20
	// MaxDepth is how many objects and lists may lie within each other.
	MaxDepth = 100
	// MaxValues is how many values a document may hold. Decoded, each takes far more than its few bytes.
	MaxValues = 100_000
)

// ErrTooLarge reports input over [MaxBytes], or YAML that expands past it.
var ErrTooLarge = fmt.Errorf("the document, with any YAML aliases expanded, is larger than %d MiB", MaxBytes>>20)

// ErrTooMany reports input with more than [MaxValues].
var ErrTooMany = fmt.Errorf("the document holds more than %d values", MaxValues)

var errTooDeep = fmt.Errorf("the document is nested more than %d levels deep", MaxDepth)

// FieldError reports a value of the wrong JSON type or form.
type FieldError struct {
	Path string // such as "spec.groups"; empty for the document itself
	Want string // such as "a list"
}

func (e *FieldError) Error() string {
	if e.Path == "" {
		return "the document must be " + e.Want
	}
	return e.Path + " must be " + e.Want
}
