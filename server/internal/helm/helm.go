// Package helm installs charts and applies manifests. No other package imports Helm.
//
// Whatever reads a chart, an index or a template runs in a sandboxed child. The
// child has no credentials and dials nothing: the parent relays its requests, to
// the cluster as the job's caller and to repositories through the outbound guard.
//
// Before a job's first write, the cluster judges all of its objects in a dry
// run. If the caller may not write one, none is written.
//
// A parameter is never evaluated. Templates get it as data, and their output is
// not rendered again. A chart can evaluate its values with tpl, so a job with a
// parameter that holds "{{" is first rendered with a marker there, and refused if
// the marker reaches tpl. Quoting a parameter for YAML is the template's task.
package helm

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log/slog"
	"net/netip"
	"time"

	"k8s.io/client-go/rest"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/sandbox"
)

const (
	defaultTimeout = 5 * time.Minute
	maxTimeout     = time.Hour
	settleTimeout  = 5 * time.Second

	// A job may compute for as long as its timeout, within these bounds.
	leastCPU = 5 * time.Second
	mostCPU  = 30 * time.Second

	jobMemory = 768 << 20
	jobOutput = 16 << 20
)

// Operation is what a job does to a release.
type Operation string

// The operations. Upgrade installs a release that does not exist.
const (
	Install  Operation = "Install"
	Upgrade  Operation = "Upgrade"
	Rollback Operation = "Rollback"
	Delete   Operation = "Delete"
)

// Job is one operation on one release.
type Job struct {
	Operation       Operation
	Name, Namespace string
	// Revision is where a rollback goes. Zero means the one before the last.
	Revision int

	// Chart lies in an HTTP repository or an oci:// registry. Without a name, Manifests stand in for it.
	Chart *commonv1.Chart
	// Trusted says that an administrator wrote the chart's address, which may then be a private one.
	Trusted   bool
	Manifests string

	// Values is YAML or, with ValuesTemplate, a template that yields it and has the parameters as .Values.
	Values         string
	ValuesTemplate bool
	// Parameters are merged over the values.
	Parameters map[string]any `json:"-"`
	// Passwords are the dotted paths of the parameters that are secret. One that
	// an upgrade leaves out or empty keeps its earlier value.
	Passwords []string
	// If it has none either, one of RequiredPasswords fails the job, and one of DefaultPasswords takes that value.
	RequiredPasswords []string
	DefaultPasswords  map[string]string
	// Builtins are merged over the parameters. A chart with a schema, which might
	// refuse them, gets only what the values' template makes of them.
	Builtins map[string]any

	Labels, Annotations map[string]string
	// Args are flags that pass [ValidateArgs]. They override the next three fields.
	Args            []string
	Wait            bool
	Timeout         time.Duration
	CreateNamespace bool

	// Tenant is whose share of the child processes the job takes.
	Tenant string
	// Owner marks the revisions that the job makes, for [Runner.Settle] and Resume. It is a UID.
	Owner string
	// Resume says that an earlier run with this Owner was interrupted. What that run finished is not repeated.
	Resume bool
}

// ApplyJob is a set of objects to create or update.
type ApplyJob struct {
	Manifests string
	// Namespace is for objects that name none.
	Namespace string
	// Args are flags that pass [ValidateApplyArgs].
	Args   []string
	Tenant string
}

// Config is what a [Runner] needs.
type Config struct {
	// AllowOutbound holds the private networks where tenants' charts may lie.
	AllowOutbound []netip.Prefix
	Logger        *slog.Logger
}

// Runner runs jobs.
type Runner struct {
	allowed []netip.Prefix
	logger  *slog.Logger
	// Writers may wait for minutes, so those who only read a repository have a pool of their own.
	writers, readers *sandbox.Pool
}

// New returns a runner. The program must have passed [Jobs] to [sandbox.Serve].
func New(config Config) *Runner {
	logger := cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	return &Runner{
		allowed: config.AllowOutbound,
		logger:  logger,
		writers: sandbox.NewPool(40, 4, logger),
		readers: sandbox.NewPool(4, 2, logger),
	}
}

// Jobs returns what this package runs in children.
func Jobs() []sandbox.AnyJob { return []sandbox.AnyJob{releaseJob, applyJob, indexJob, showJob} }

// Run does the job as the caller that kube stands for. Neither the log nor the
// error holds a password. A job that fails settles its release, if kube still can.
func (r *Runner) Run(ctx context.Context, kube *rest.Config, job Job, log io.Writer) error {
	job.Operation = cmp.Or(job.Operation, Upgrade)
	job.Owner = cmp.Or(job.Owner, rand.Text())
	options, err := parseArgs(job)
	if err != nil {
		return err
	}
	parameters, err := json.Marshal(job.Parameters)
	if err != nil {
		return err
	}
	relay, err := r.newRelay(kube, job.Chart, job.Trusted)
	if err != nil {
		return err
	}
	defer relay.close()
	if job.Resume {
		if err := r.Settle(ctx, kube, job.Namespace, job.Name, job.Owner); err != nil {
			return err
		}
	}
	call := sandbox.Call{Tenant: job.Tenant, Limits: limitsFor(options.timeout), Log: log, Handler: relay}
	if _, err = releaseJob.Run(ctx, r.writers, call, releaseOrder{Job: job, Parameters: parameters}); err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	if err := r.Settle(ctx, kube, job.Namespace, job.Name, job.Owner); err != nil {
		r.logger.Debug("a failed job could not settle its release", "namespace", job.Namespace, "release", job.Name, "error", err)
	}
	return err
}

// Apply does what kubectl apply would, as the caller that kube stands for.
func (r *Runner) Apply(ctx context.Context, kube *rest.Config, job ApplyJob, log io.Writer) error {
	relay, err := r.newRelay(kube, nil, false)
	if err != nil {
		return err
	}
	defer relay.close()
	_, err = applyJob.Run(ctx, r.writers, sandbox.Call{Tenant: job.Tenant, Limits: limitsFor(defaultTimeout), Log: log, Handler: relay}, job)
	return err
}

func limitsFor(timeout time.Duration) sandbox.Limits {
	return sandbox.Limits{
		Time:   4*timeout + 5*time.Minute, // Helm applies its timeout anew to hooks, the wait and a rollback
		CPU:    min(max(timeout, leastCPU), mostCPU),
		Memory: jobMemory,
		Output: jobOutput,
	}
}
