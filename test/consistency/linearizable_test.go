package consistency_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// state is one team. The zero value is an absent one.
type state struct{ value, version string }

// request writes its value, if it writes. With a version it is conditional.
type request struct {
	verb string
	state
}

type outcome struct {
	code int
	state
}

// register is the model: what one team does when requests come one at a time.
var register = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(current, input, output any) (bool, any) {
		now, in, out := current.(state), input.(request), output.(outcome)
		exists := now != state{}
		switch {
		case in.verb == "list":
			return out.state == now, now
		case in.verb == "create" && exists:
			return out.code == http.StatusConflict, now
		case in.verb == "create":
			return out.code == http.StatusCreated && out.value == in.value, out.state
		case !exists:
			return out.code == http.StatusNotFound, now
		case in.verb == "get":
			return out.state == now, now
		case in.version != "" && in.version != now.version:
			return out.code == http.StatusConflict, now
		case in.verb == "delete":
			return out.code == http.StatusOK, state{}
		}
		return out.code == http.StatusOK && out.value == in.value && out.version != now.version, out.state
	},
}

func (r request) send(t *testing.T, c *garrettest.Client) (outcome, error) {
	method, path, body := http.MethodGet, "teams/register", any(nil)
	manifest := garrettest.Manifest("Team", "register").With("spec.description", r.value)
	switch r.verb {
	case "list":
		path = "teams?fieldSelector=metadata.name=register"
	case "create":
		method, path, body = http.MethodPost, "teams", manifest
	case "update":
		method, body = http.MethodPut, manifest.With("metadata.resourceVersion", r.version)
	case "delete":
		method = http.MethodDelete
		if r.version != "" {
			body = object{}.With("preconditions.resourceVersion", r.version)
		}
	}
	code, answer, err := send(t, c, method, path, body, http.StatusOK, http.StatusCreated, http.StatusNotFound, http.StatusConflict)
	prefix := ""
	if r.verb == "list" {
		prefix = "items.0."
	}
	return outcome{code, state{answer.Text(prefix + "spec.description"), answer.Text(prefix + "metadata.resourceVersion")}}, err
}

func TestHistoriesAreLinearizable(t *testing.T) {
	t.Parallel()
	const callers, each = 6, 120
	verbs := []string{"get", "get", "list", "create", "create", "update", "update", "update", "delete"}
	onEachDeployment(t, func(t *testing.T, servers deployment) {
		var now atomic.Int64
		histories := make([][]porcupine.Operation, callers)
		together(callers, func(caller int) error {
			random := rand.New(rand.NewPCG(1, uint64(caller)))
			var seen string
			for i := range each {
				in := request{verb: verbs[random.IntN(len(verbs))], state: state{value: fmt.Sprint(caller, "-", i)}}
				if random.IntN(2) == 0 {
					in.version = seen
				}
				called := now.Add(1)
				out, err := in.send(t, servers.admin(random.IntN(2)))
				if err != nil {
					return err
				}
				histories[caller] = append(histories[caller], porcupine.Operation{ClientId: caller, Input: in, Call: called, Output: out, Return: now.Add(1)})
				seen = cmp.Or(out.version, seen)
			}
			return nil
		})(t)

		history := slices.Concat(histories...)
		if result := porcupine.CheckOperationsTimeout(register, history, garrettest.Patience); result != porcupine.Ok {
			t.Fatalf("porcupine says %s of %+v", result, history)
		}
		// The same history with one stale read must fail, or the model proves nothing.
		first := history[slices.IndexFunc(history, func(op porcupine.Operation) bool { return op.Output.(outcome).code == http.StatusCreated })]
		stale := porcupine.Operation{Input: request{verb: "get"}, Call: now.Add(1), Output: first.Output, Return: now.Add(1)}
		if porcupine.CheckOperations(register, append(history, stale)) {
			t.Error("the model accepts a stale read")
		}
	})
}
