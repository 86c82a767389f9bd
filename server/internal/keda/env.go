package keda

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
)

// maxLookups bounds the expansion of one variable, whose references can multiply at each step.
const maxLookups = 1000

var (
	reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

	errUnset = errors.New("the variable is not set")
	errOfPod = fail(reasonFailed, "the variable comes from a field of a running pod")
)

// environment reads only what the variable that is asked for depends on, so
// that a caller needs no right to the container's other Secrets.
type environment struct {
	*resolver

	container *corev1.Container
	lookups   int
}

func (r *resolver) fromEnv(ctx context.Context, ref *kedav1.EnvironmentRef) (value, error) {
	pod, err := r.pod(ctx)
	if err != nil {
		return value{}, err
	}
	at := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return ref.GetContainerName() == "" || c.Name == ref.GetContainerName() })
	if at < 0 {
		return value{}, fail(reasonNotFound, "the workload has no container %q", ref.GetContainerName())
	}
	e := &environment{resolver: r, container: &pod.Containers[at]}
	text, err := e.lookup(ctx, ref.GetName(), e.container.Env)
	if errors.Is(err, errUnset) {
		return value{}, fail(reasonNotFound, "the container %q has no variable %q", e.container.Name, ref.GetName())
	}
	return value{text: text}, err
}

// lookup finds the last definition among some variables, or else in envFrom.
func (e *environment) lookup(ctx context.Context, name string, among []corev1.EnvVar) (string, error) {
	if e.lookups++; e.lookups > maxLookups {
		return "", fail(reasonFailed, "the variable takes more than %d references to expand", maxLookups)
	}
	for i := len(among) - 1; i >= 0; i-- {
		if among[i].Name != name {
			continue
		}
		if text, err := e.define(ctx, &among[i], among[:i]); !errors.Is(err, errUnset) {
			return text, err
		}
	}
	for _, from := range slices.Backward(e.container.EnvFrom) {
		if text, err := e.imported(ctx, from, name); !errors.Is(err, errUnset) {
			return text, err
		}
	}
	return "", errUnset
}

func (e *environment) define(ctx context.Context, variable *corev1.EnvVar, earlier []corev1.EnvVar) (string, error) {
	switch from, namespace := variable.ValueFrom, e.workload.GetNamespace(); {
	case from == nil:
		return e.expand(ctx, variable.Value, earlier)
	case from.SecretKeyRef != nil:
		text, err := e.secretKey(ctx, namespace, from.SecretKeyRef.Name, from.SecretKeyRef.Key)
		return text, excuse(err, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		text, err := e.configMapKey(ctx, namespace, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
		return text, excuse(err, from.ConfigMapKeyRef.Optional)
	}
	return "", errOfPod
}

func (e *environment) imported(ctx context.Context, from corev1.EnvFromSource, name string) (text string, err error) {
	var optional *bool
	switch key, prefixed := strings.CutPrefix(name, from.Prefix); {
	case prefixed && from.SecretRef != nil:
		optional = from.SecretRef.Optional
		text, err = e.secretKey(ctx, e.workload.GetNamespace(), from.SecretRef.Name, key)
	case prefixed && from.ConfigMapRef != nil:
		optional = from.ConfigMapRef.Optional
		text, err = e.configMapKey(ctx, e.workload.GetNamespace(), from.ConfigMapRef.Name, key)
	default:
		return "", errUnset
	}
	if errors.As(err, &noKeyError{}) {
		return "", errUnset
	}
	return text, excuse(err, optional)
}

func excuse(err error, optional *bool) error {
	if optional != nil && *optional && reasonOf(err) == reasonNotFound {
		return errUnset
	}
	return err
}

// expand leaves a reference as it is if nothing earlier defines it, or only a running pod would.
func (e *environment) expand(ctx context.Context, text string, earlier []corev1.EnvVar) (_ string, failure error) {
	size := len(text)
	expanded := reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" || failure != nil {
			return "$"
		}
		found, err := e.lookup(ctx, match[2:len(match)-1], earlier)
		if errors.Is(err, errUnset) || errors.Is(err, errOfPod) {
			return match
		}
		if size += len(found); size > maxBytes {
			err = errTooLarge
		}
		failure = err
		return found
	})
	if failure != nil {
		return "", failure
	}
	return expanded, nil
}
