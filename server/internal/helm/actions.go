package helm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	helmchart "helm.sh/helm/v4/pkg/chart"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
)

func (o *operation) deploy(ctx context.Context) error {
	if last := o.last(); o.job.Operation == Install && last != nil && !o.madeLast() && last.Info.Status != releasecommon.StatusUninstalled {
		return fmt.Errorf("the release %q exists already; upgrade it, or choose another name", o.job.Name)
	}
	load, err := o.findChart(ctx)
	if err != nil {
		return err
	}
	loaded, err := load()
	if err != nil {
		return err
	}
	if err := o.checkChart(loaded); err != nil {
		return err
	}
	o.hasSchema = len(loaded.Schema) > 0
	if o.capabilities, err = o.cluster.capabilities(); err != nil {
		return err
	}
	if err := o.keepPasswords(); err != nil {
		return err
	}
	if err := o.checkUnevaluated(ctx, load); err != nil {
		return err
	}
	values, err := o.values(ctx, o.parameters)
	if err != nil {
		return err
	}
	o.secrets.addMarked(values, o.labels)
	if o.installs() && !o.options.skipCRDs && len(loaded.CRDObjects()) > 0 {
		if err := o.preflightWithDefinitions(ctx, load, values); err != nil {
			return err
		}
	} else { // spares Helm a second discovery
		o.helm.Capabilities = o.capabilities
	}
	verb, act := "Upgrading", o.upgrade
	if o.installs() {
		verb, act = "Installing", o.install
	}
	fmt.Fprintf(o.log, "%s the release %s in %s, from the chart %s %s\n", verb, o.job.Name, o.job.Namespace, loaded.Name(), loaded.Metadata.Version)
	deployed, err := act(ctx, loaded, values)
	if err != nil {
		return err
	}
	revision, err := asRevision(deployed)
	if err != nil {
		return err
	}
	fmt.Fprintf(o.log, "The release %s is deployed, at revision %d.\n", revision.Name, revision.Version)
	if notes := strings.TrimSpace(revision.Info.Notes); notes != "" {
		fmt.Fprintf(o.log, "NOTES:\n%s\n", notes)
	}
	return nil
}

func (o *operation) findChart(ctx context.Context) (chartLoader, error) {
	switch {
	case o.job.Chart.GetName() != "":
		return newFetcher(o.parent, o.job.Chart).chart(ctx)
	case o.job.Manifests != "":
		return inlineChart(o.job.Name, o.job.Manifests), nil
	}
	return nil, errors.New("the release has neither a chart nor manifests")
}

func (o *operation) checkChart(loaded *chart.Chart) error {
	if loaded.Metadata.Type == "library" {
		return fmt.Errorf("%q is a library chart, which cannot be installed", loaded.Name())
	}
	var dependencies []helmchart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		dependencies = append(dependencies, dependency)
	}
	if err := action.CheckDependencies(loaded, dependencies); err != nil {
		return fmt.Errorf("the chart lacks a dependency: %w", err)
	}
	if o.options.skipSchema {
		return nil
	}
	return checkSchemas(loaded)
}

func (o *operation) install(ctx context.Context, loaded *chart.Chart, values map[string]any) (release.Releaser, error) {
	a, flags := action.NewInstall(o.helm), o.options
	a.ReleaseName, a.Namespace, a.Labels, a.Description = o.job.Name, o.job.Namespace, o.labels, flags.description
	a.Replace = o.last() != nil
	a.WaitStrategy, a.WaitForJobs, a.Timeout = flags.waitStrategy(), flags.waitForJobs, flags.timeout
	a.DisableHooks, a.RollbackOnFailure = flags.noHooks, flags.rollbackOnFailure
	a.SkipCRDs, a.SkipSchemaValidation, a.TakeOwnership = flags.skipCRDs, flags.skipSchema, flags.takeOwnership
	a.ForceReplace, a.ForceConflicts, a.ServerSideApply = flags.forceReplace, flags.forceConflicts, !flags.forceReplace
	return a.RunWithContext(ctx, loaded, values)
}

func (o *operation) upgrade(ctx context.Context, loaded *chart.Chart, values map[string]any) (release.Releaser, error) {
	a, flags := action.NewUpgrade(o.helm), o.options
	a.Namespace, a.Labels, a.Description = o.job.Namespace, o.labels, flags.description
	a.WaitStrategy, a.WaitForJobs, a.Timeout = flags.waitStrategy(), flags.waitForJobs, flags.timeout
	a.DisableHooks, a.RollbackOnFailure, a.CleanupOnFail = flags.noHooks, flags.rollbackOnFailure, flags.cleanupOnFail
	a.SkipSchemaValidation, a.TakeOwnership = flags.skipSchema, flags.takeOwnership
	a.ResetValues, a.ReuseValues, a.ResetThenReuseValues = flags.resetValues, flags.reuseValues, flags.resetThenReuseValues
	a.ForceReplace, a.ForceConflicts, a.ServerSideApply = flags.forceReplace, flags.forceConflicts, flags.serverSide()
	return a.RunWithContext(ctx, o.job.Name, loaded, values)
}

func (o *operation) rollBack() error {
	last := o.last()
	if last == nil {
		return o.notFound()
	}
	if err := o.checkUnheld(); err != nil {
		return err
	}
	if last.Version == 1 && o.job.Revision == 0 { // Helm would say that it has no version 0
		return fmt.Errorf("the release %q has no earlier revision", o.job.Name)
	}
	a, flags := action.NewRollback(o.helm), o.options
	a.Version, a.Description = o.job.Revision, flags.description
	if o.madeLast() {
		a.Version = last.Info.RollbackRevision
	}
	a.WaitStrategy, a.WaitForJobs, a.Timeout = flags.waitStrategy(), flags.waitForJobs, flags.timeout
	a.DisableHooks, a.CleanupOnFail = flags.noHooks, flags.cleanupOnFail
	a.ForceReplace, a.ForceConflicts, a.ServerSideApply = flags.forceReplace, flags.forceConflicts, flags.serverSide()
	fmt.Fprintf(o.log, "Rolling back the release %s in %s\n", o.job.Name, o.job.Namespace)
	if err := a.Run(o.job.Name); err != nil {
		return err
	}
	fmt.Fprintf(o.log, "The release %s is rolled back, as revision %d.\n", o.job.Name, last.Version+1)
	return nil
}

func (o *operation) uninstall() error {
	if o.last() == nil {
		return unless(o.options.ignoreNotFound, o.notFound())
	}
	a, flags := action.NewUninstall(o.helm), o.options
	a.WaitStrategy, a.Timeout, a.Description = flags.waitStrategy(), flags.timeout, flags.description
	a.DisableHooks, a.KeepHistory, a.DeletionPropagation = flags.noHooks, flags.keepHistory, flags.cascade
	fmt.Fprintf(o.log, "Uninstalling the release %s from %s\n", o.job.Name, o.job.Namespace)
	response, err := a.Run(o.job.Name)
	if err != nil {
		return err
	}
	fmt.Fprintf(o.log, "%sThe release %s is uninstalled.\n", response.Info, o.job.Name)
	return nil
}

// checkUnheld keeps a rollback off a release that a job holds, as Helm does an upgrade. An uninstall is always a way out.
func (o *operation) checkUnheld() error {
	if last := o.last(); isHeld(last.Info.Status.String()) && last.Labels[heldByLabel] != "" {
		return fmt.Errorf("another task is at work on the release %q; wait for it, or delete it", o.job.Name)
	}
	return nil
}

func (o *operation) notFound() error {
	return fmt.Errorf("the release %q was not found in %q", o.job.Name, o.job.Namespace)
}

func (o options) waitStrategy() kube.WaitStrategy {
	if o.wait {
		return kube.StatusWatcherStrategy
	}
	return kube.HookOnlyStrategy
}

// serverSide turns off server-side apply for --force-replace, which Helm cannot combine with it.
func (o options) serverSide() string {
	if o.forceReplace {
		return "false"
	}
	return "auto"
}
