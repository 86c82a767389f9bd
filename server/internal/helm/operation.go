package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/kube"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/garret-io/garret/server/internal/sandbox"
)

// fieldManager is that of Helm's own command, so that either can upgrade what the other installed.
const fieldManager = "helm"

// maxError bounds a failure's text, which a chart can choose.
const maxError = 4 << 10

// releaseOrder carries the parameters apart, so that their integers stay integers.
type releaseOrder struct {
	Job        Job
	Parameters json.RawMessage
}

var releaseJob = sandbox.Job[releaseOrder, struct{}]{Name: "helm", Work: func(ctx context.Context, parent sandbox.Parent, order releaseOrder) (struct{}, error) {
	o := &operation{job: order.Job, parent: parent, secrets: new(masker)}
	o.log = maskedWriter{to: parent.Log, secrets: o.secrets}
	err := o.secrets.maskError(o.run(ctx, order.Parameters))
	if err != nil && len(err.Error()) > maxError {
		err = fmt.Errorf("%.*s...", maxError, err) //nolint:revive,staticcheck // it is cut short
	}
	return struct{}{}, err
}}

// operation is a [Job] as it runs in a child.
type operation struct {
	job        Job
	options    options
	parameters map[string]any
	labels     map[string]string
	hasSchema  bool // of the chart

	parent  sandbox.Parent
	secrets *masker
	log     io.Writer

	cluster      *cluster
	capabilities *common.Capabilities
	store        *store
	helm         *action.Configuration
	// history has the revisions from before the job, the oldest first.
	history []*releasev1.Release
}

func (o *operation) run(ctx context.Context, parameters []byte) error {
	if err := o.prepare(ctx, parameters); err != nil {
		return err
	}
	if err := o.readHistory(); err != nil {
		return err
	}
	if o.job.Resume && o.isDone() {
		fmt.Fprintf(o.log, "The work on the release %s was finished before the interruption.\n", o.job.Name)
		return nil
	}
	var err error
	switch o.job.Operation {
	case Rollback:
		err = o.rollBack()
	case Delete:
		err = o.uninstall()
	default:
		err = o.deploy(ctx)
	}
	switch {
	case err == nil && o.store.unsaved != nil:
		return fmt.Errorf("recording the release: %w", o.store.unsaved)
	case apierrors.IsForbidden(err) && !errors.Is(err, errRefused) && !o.store.created && o.job.Operation != Delete:
		return fmt.Errorf("%w: %w", errRefused, err) // Helm may not even read one of the objects
	}
	return err
}

func (o *operation) prepare(ctx context.Context, parameters []byte) (err error) {
	if err := utiljson.Unmarshal(parameters, &o.parameters); err != nil {
		return err
	}
	if o.parameters == nil {
		o.parameters = map[string]any{}
	}
	o.labels = merged(o.job.Labels)
	for _, path := range o.job.Passwords {
		if len(path) > maxPasswordPath {
			return fmt.Errorf("a password's variable may have at most %d characters", maxPasswordPath)
		}
		o.labels[passwordLabel(path)] = "true"
	}
	o.secrets.addCredentials(o.job.Chart)
	o.secrets.addMarked(o.parameters, o.labels)
	if err := chartutil.ValidateReleaseName(o.job.Name); err != nil {
		return fmt.Errorf("the release name %q: %w", o.job.Name, err)
	}
	if o.job.Namespace == "" {
		return errors.New("the release has no namespace")
	}
	if o.options, err = parseArgs(o.job); err != nil {
		return err
	}
	if o.cluster, err = newCluster(o.parent, o.job.Namespace, o.log); err != nil {
		return err
	}
	slog.SetDefault(slog.New(warnings{o.log}))
	kube.ManagedFieldsManager = fieldManager
	o.store = newStore(o.cluster.client.CoreV1().Secrets(o.job.Namespace), o.job.Owner, o.options.historyMax,
		func(revision *releasev1.Release) error { return o.admit(ctx, revision) })
	o.helm = action.NewConfiguration()
	o.helm.RESTClientGetter, o.helm.Releases = o.cluster, storage.Init(o.store)
	o.helm.KubeClient = reportingClient{Client: kube.New(o.cluster), log: o.log}
	o.helm.HookOutputFunc = func(_, _, _ string) io.Writer { return io.Discard }
	return nil
}

func (o *operation) readHistory() error {
	history, err := o.helm.Releases.History(o.job.Name)
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsForbidden(refusal) {
		return fmt.Errorf("%w: Helm keeps releases in Secrets: %w", errRefused, refusal)
	}
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return err
	}
	for _, stored := range history {
		revision, err := asRevision(stored)
		if err != nil {
			return err
		}
		o.history = append(o.history, revision)
		o.secrets.addMarked(revision.Config, merged(revision.Labels, o.labels))
	}
	slices.SortFunc(o.history, func(a, b *releasev1.Release) int { return a.Version - b.Version })
	if last := o.last(); last != nil { // a path stays a password's, whether or not this job knows it
		for key, value := range last.Labels {
			if isPasswordLabel(key) {
				o.labels[key] = value
			}
		}
		o.secrets.addMarked(o.parameters, o.labels)
	}
	return nil
}

func (o *operation) last() *releasev1.Release {
	if len(o.history) == 0 {
		return nil
	}
	return o.history[len(o.history)-1]
}

// current returns the revision that an upgrade starts from, or nil if the job installs.
func (o *operation) current() *releasev1.Release {
	if o.installs() {
		return nil
	}
	for _, revision := range slices.Backward(o.history) {
		if revision.Info.Status == releasecommon.StatusDeployed {
			return revision
		}
	}
	return o.last()
}

func (o *operation) installs() bool {
	last := o.last()
	return o.job.Operation == Install || last == nil || last.Info.Status == releasecommon.StatusUninstalled ||
		// Only an install runs the install's hooks, which an interruption may have cut short.
		o.madeLast() && last.Version == 1
}

// madeLast says that an earlier run of this job made the last revision.
func (o *operation) madeLast() bool {
	last := o.last()
	return last != nil && last.Labels[madeByLabel] == madeBy(o.job.Owner, last)
}

func (o *operation) isDone() bool {
	last := o.last()
	if o.job.Operation == Delete {
		return last == nil || o.options.keepHistory && last.Info.Status == releasecommon.StatusUninstalled
	}
	// A rollback that an upgrade made is the sign of its failure.
	return o.madeLast() && last.Info.Status == releasecommon.StatusDeployed && (last.Info.RollbackRevision != 0) == (o.job.Operation == Rollback)
}
