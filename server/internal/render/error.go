package render

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// Error is the fault of one template. Its text leaves it to the caller to name the template.
type Error struct {
	// Index is the template's place among those of the call.
	Index int
	// Line is 0 if the fault has none.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// complaint is an error whose text holds nothing of the input.
type complaint string

func (c complaint) Error() string { return string(c) }

const templateName = "template"

var (
	position        = regexp.MustCompile(`^template: ` + templateName + `:(\d+)`)
	unknownFunction = regexp.MustCompile(`^template: ` + templateName + `:\d+: function "(\w{1,64})" not defined$`)
	failedCall      = regexp.MustCompile(`>: (?:error calling|wrong number of args for) (\w+):`)
	missingKey      = regexp.MustCompile(`>: map has no entry for key "(\w{1,253})"$`)

	builtins = strings.Fields("and call eq ge gt html index js le len lt ne not or print printf println slice urlquery")
)

// explain words a fault anew, since the errors of Go and Sprig may quote a value.
// It takes from them only names that the template's author wrote.
func explain(index int, text string, err error) *Error {
	message := err.Error()
	find := func(pattern *regexp.Regexp) string {
		if match := pattern.FindStringSubmatch(message); match != nil {
			return match[1]
		}
		return ""
	}
	fault := &Error{Index: index}
	fault.Line, _ = strconv.Atoi(find(position))
	own, isOwn := errors.AsType[complaint](err)
	_, parsed := errors.AsType[template.ExecError](err)
	function, key := find(failedCall), find(missingKey)
	switch {
	case isOwn && isFunction(function):
		fault.Cause = fmt.Sprintf("the function %s failed: %s", function, own)
	case isOwn:
		fault.Cause = string(own)
	case find(unknownFunction) != "":
		fault.Cause = "there is no function " + find(unknownFunction)
	case !parsed:
		fault.Cause = "this is not the syntax of a Go template"
	case isFunction(function):
		fault.Cause = fmt.Sprintf("the function %s failed; its message is withheld, since it may quote a secret", function)
	case key != "" && strings.Contains(text, "."+key):
		fault.Cause = fmt.Sprintf("the data has no key %q", key)
	default:
		fault.Cause = "a value has the wrong type, or a template is missing or nested too deeply"
	}
	return fault
}

func isFunction(name string) bool { return functions()[name] != nil || slices.Contains(builtins, name) }
