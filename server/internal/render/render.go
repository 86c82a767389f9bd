// Package render runs tenants' Go templates, with the functions that External
// Secrets documents, in a sandbox.
//
// A tenant's renders share a child process for as long as they keep coming, so
// a burst costs one start. Tenants share none. An error holds neither a value
// nor a template's text, so it may be shown in a status.
package render

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/garret-io/garret/server/internal/sandbox"
)

const (
	// maxOutput bounds what the templates of one call yield together. The largest Secret fits in base64.
	maxOutput = 2 << 20
	// Parsing can take quadratic time and cannot be cancelled, so longer templates wait for the sandbox.
	maxCheckedBytes = 32 << 10
)

// Runner renders templates.
type Runner struct {
	pool *sandbox.Pool
	// runaways holds the error of each order that lately ran into a limit, so that retries cost nothing.
	runaways *cache.LRUExpireCache

	mu    sync.Mutex
	lanes map[string]*lane
}

// New returns a runner. The program must have passed [Job] to [sandbox.Serve].
func New(logger *slog.Logger) *Runner {
	return &Runner{pool: sandbox.NewPool(6, 2, logger), runaways: cache.NewLRUExpireCache(1000), lanes: map[string]*lane{}}
}

// Job is the work of a runner's children.
func Job() sandbox.AnyJob { return renderJob }

// Render returns each template's output, with the data as the dot. A fault of
// one template is an [*Error].
func (r *Runner) Render(ctx context.Context, tenant string, templates []string, data map[string][]byte) ([][]byte, error) {
	return r.run(ctx, tenant, order{Templates: asBytes(templates), Data: data})
}

// RenderGroups is [Runner.Render] for data of two levels, as in {{ .group.key }}.
func (r *Runner) RenderGroups(ctx context.Context, tenant string, templates []string, groups map[string]map[string][]byte) ([][]byte, error) {
	return r.run(ctx, tenant, order{Templates: asBytes(templates), Groups: groups})
}

// Memo keeps the last result of one user of templates, so that equal input
// gives equal output even from functions such as bcrypt, randAlphaNum and now.
// Users that share a memo share their random values. The zero value is ready;
// it is not safe for concurrent use.
type Memo struct {
	input   digest
	outputs [][]byte
}

// Render is [Runner.Render]. The caller must not change the outputs.
func (m *Memo) Render(ctx context.Context, runner *Runner, tenant string, templates []string, data map[string][]byte) ([][]byte, error) {
	given := order{Templates: asBytes(templates), Data: data}
	if input := given.digest(tenant); input != m.input {
		outputs, err := runner.run(ctx, tenant, given)
		if err != nil {
			return nil, err
		}
		m.input, m.outputs = input, outputs
	}
	return m.outputs, nil
}

// Check finds the faults of a template that need no data: its syntax and unknown functions.
func Check(text string) error {
	if len(text) > maxCheckedBytes || IsLiteral(text) {
		return nil
	}
	if _, err := parse(text); err != nil {
		return explain(0, text, err)
	}
	return nil
}

// IsLiteral reports whether a template is its own output.
func IsLiteral(text string) bool { return !strings.Contains(text, "{{") }

// order is one call's work. It holds bytes, since JSON would mend a string that is not UTF-8.
type order struct {
	Templates [][]byte
	Data      map[string][]byte
	Groups    map[string]map[string][]byte
}

type digest [sha256.Size]byte

func (o order) digest(tenant string) digest {
	encoded, _ := json.Marshal(o) //nolint:errchkjson // bytes always encode
	return sha256.Sum256(append(encoded, tenant...))
}

func (o order) isLiteral() bool {
	return !slices.ContainsFunc(o.Templates, func(text []byte) bool { return !IsLiteral(string(text)) })
}

func asBytes(texts []string) [][]byte {
	converted := make([][]byte, len(texts))
	for i, text := range texts {
		converted[i] = []byte(text)
	}
	return converted
}
