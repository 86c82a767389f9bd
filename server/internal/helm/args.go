package helm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// options are a job's flags, with the meanings that Helm gives them.
type options struct {
	wait, waitForJobs, noHooks, rollbackOnFailure, cleanupOnFail bool
	createNamespace, skipCRDs, skipSchema, takeOwnership         bool
	forceReplace, forceConflicts                                 bool
	resetValues, reuseValues, resetThenReuseValues               bool
	keepHistory, ignoreNotFound                                  bool
	timeout                                                      time.Duration
	historyMax                                                   int
	description, cascade                                         string
}

// ValidateArgs refuses all but the flags that the operation allows.
func ValidateArgs(operation Operation, args []string) error {
	_, err := parseArgs(Job{Operation: cmp.Or(operation, Upgrade), Args: args})
	return err
}

func parseArgs(job Job) (options, error) {
	o := options{
		wait: job.Wait, createNamespace: job.CreateNamespace, timeout: min(cmp.Or(job.Timeout, defaultTimeout), maxTimeout),
		historyMax: 10, cascade: "background",
	}
	if !slices.Contains([]Operation{Install, Upgrade, Rollback, Delete}, job.Operation) {
		return o, fmt.Errorf("%q is not one of Install, Upgrade, Rollback and Delete", job.Operation)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	allow := func(switches map[string]*bool, operations ...Operation) {
		if slices.Contains(operations, job.Operation) {
			for name, value := range switches {
				flags.BoolVar(value, name, *value, "")
			}
		}
	}
	allow(map[string]*bool{"wait": &o.wait, "no-hooks": &o.noHooks}, Install, Upgrade, Rollback, Delete)
	allow(map[string]*bool{
		"wait-for-jobs": &o.waitForJobs, "force-conflicts": &o.forceConflicts, "force-replace": &o.forceReplace, "force": &o.forceReplace,
	}, Install, Upgrade, Rollback)
	allow(map[string]*bool{
		"rollback-on-failure": &o.rollbackOnFailure, "atomic": &o.rollbackOnFailure, "create-namespace": &o.createNamespace,
		"skip-crds": &o.skipCRDs, "skip-schema-validation": &o.skipSchema, "take-ownership": &o.takeOwnership,
	}, Install, Upgrade)
	allow(map[string]*bool{
		"install": new(bool), "reset-values": &o.resetValues, "reuse-values": &o.reuseValues, "reset-then-reuse-values": &o.resetThenReuseValues,
	}, Upgrade)
	allow(map[string]*bool{"cleanup-on-fail": &o.cleanupOnFail}, Upgrade, Rollback)
	allow(map[string]*bool{"keep-history": &o.keepHistory, "ignore-not-found": &o.ignoreNotFound}, Delete)
	flags.DurationVar(&o.timeout, "timeout", o.timeout, "")
	flags.StringVar(&o.description, "description", "", "")
	switch job.Operation {
	case Upgrade, Rollback:
		flags.IntVar(&o.historyMax, "history-max", o.historyMax, "")
	case Delete:
		flags.StringVar(&o.cascade, "cascade", o.cascade, "")
	}
	switch err := parseFlags(flags, job.Args); {
	case err != nil:
		return o, err
	case o.timeout <= 0 || o.timeout > maxTimeout:
		return o, fmt.Errorf("--timeout must be above zero and at most %s", maxTimeout)
	case o.historyMax < 0:
		return o, errors.New("--history-max must not be negative")
	case o.forceReplace && o.forceConflicts:
		return o, errors.New("--force-replace and --force-conflicts exclude each other")
	case !slices.Contains([]string{"background", "foreground", "orphan"}, o.cascade):
		return o, errors.New("--cascade must be background, foreground or orphan")
	}
	return o, nil
}

// applyOptions are an apply's flags, with the meanings that kubectl gives them.
type applyOptions struct {
	write     writeOptions
	namespace string
}

// ValidateApplyArgs refuses all but the flags that an apply allows.
func ValidateApplyArgs(args []string) error {
	_, err := parseApplyArgs(ApplyJob{Args: args})
	return err
}

func parseApplyArgs(job ApplyJob) (applyOptions, error) {
	var o applyOptions
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVarP(&o.namespace, "namespace", "n", cmp.Or(job.Namespace, "default"), "")
	flags.StringVar(&o.write.manager, "field-manager", "kubectl", "")
	serverSide := flags.Bool("server-side", false, "")
	forceConflicts := flags.Bool("force-conflicts", false, "")
	overwrite := flags.Bool("overwrite", true, "")
	dryRun := flags.String("dry-run", "none", "")
	validate := flags.String("validate", "strict", "")
	flags.Lookup("dry-run").NoOptDefVal, flags.Lookup("validate").NoOptDefVal = "server", "strict"
	if err := parseFlags(flags, job.Args); err != nil {
		return o, err
	}
	o.write.force = *forceConflicts || *overwrite && !*serverSide
	o.write.dryRun = *dryRun == "server"
	o.write.validation = map[string]string{"strict": "Strict", "true": "Strict", "warn": "Warn", "ignore": "Ignore", "false": "Ignore"}[*validate]
	switch {
	case !o.write.dryRun && *dryRun != "none":
		return o, errors.New("--dry-run must be server or none")
	case o.write.validation == "":
		return o, errors.New("--validate must be strict, warn or ignore")
	}
	return o, nil
}

func parseFlags(flags *pflag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = errors.New("an argument is not a flag")
	}
	if err == nil {
		return nil
	}
	var allowed []string
	flags.VisitAll(func(flag *pflag.Flag) { allowed = append(allowed, "--"+flag.Name) })
	return fmt.Errorf("%w; the allowed flags are %s", err, strings.Join(allowed, ", "))
}
