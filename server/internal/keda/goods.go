package keda

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
)

// annotationIssue is on a delivered Secret, and holds an [issue].
const annotationIssue = "garret.io/issue"

// issue says where a Secret's data came from, so that no leader replaces a token or a certificate before its time.
type issue struct {
	// Basis changes with the spec and its author.
	Basis string `json:"basis"`
	// Keys have values that are new at each read. They are renewed together, since some belong together.
	Keys    []string  `json:"keys,omitempty"`
	Renewal time.Time `json:"renewal,omitzero"`
	// Digest is of the values of the keys, and tells if somebody has changed one.
	Digest string `json:"digest,omitempty"`
}

func (i issue) digest(data map[string][]byte) string {
	values := make([][]byte, len(i.Keys))
	for at, key := range i.Keys {
		values[at] = data[key]
	}
	return cluster.Digest(values)
}

// goods is what a cluster should have of an authentication.
type goods struct {
	data     map[string][]byte
	issue    issue
	failures []string
}

// keyOf returns where a parameter lies in the Secret.
func keyOf(parameter string) string {
	if len(validation.IsConfigMapKey(parameter)) == 0 {
		return parameter
	}
	return "parameter-" + cluster.Digest(parameter)
}

// gather reads all that does not depend on the consumer. The Secret, which may be nil, is the last delivery's.
func gather(ctx context.Context, r *resolver, object *resource.Object, held *corev1.Secret) *goods {
	g := &goods{data: map[string][]byte{}}
	g.issue.Basis = cluster.Digest([]any{object.Meta().GetUid(), object.Meta().GetGeneration(), object.Author})
	var last issue
	var earlier map[string][]byte
	if held != nil && json.Unmarshal([]byte(held.Annotations[annotationIssue]), &last) == nil && last.Basis == g.issue.Basis {
		earlier = held.Data
	}
	if earlier != nil && time.Now().Before(last.Renewal) && last.Digest == last.digest(earlier) && r.mayStillMint(ctx) {
		g.issue = last
	}
	wanted := slices.DeleteFunc(decisive(r.spec), func(e entry) bool {
		key := keyOf(e.parameter)
		if slices.Contains(g.issue.Keys, key) {
			g.data[key] = earlier[key]
			return true
		}
		return e.source == sourceEnv || e.source == sourcePodIdentity
	})
	for _, got := range r.readAll(ctx, wanted) {
		g.add(got, earlier)
	}
	g.issue.Digest = g.issue.digest(g.data)
	return g
}

// add keeps the earlier value of a source that is out of order, but not of one that is gone or forbidden.
func (g *goods) add(got outcome, earlier map[string][]byte) {
	key := keyOf(got.parameter)
	if got.err != nil {
		g.failures = append(g.failures, got.parameter+": "+got.failure().GetMessage())
		if kept, known := earlier[key]; known && reasonOf(got.err) == reasonFailed {
			g.data[key] = kept
		}
		return
	}
	if g.data[key] = []byte(got.text); !got.expires.IsZero() {
		halfway := time.Now().Add(time.Until(got.expires) / 2).UTC()
		if g.issue.Keys = append(g.issue.Keys, key); g.issue.Renewal.IsZero() || halfway.Before(g.issue.Renewal) {
			g.issue.Renewal = halfway
		}
	}
}

// mayStillMint reports whether the author has the rights behind what was issued.
func (r *resolver) mayStillMint(ctx context.Context) bool {
	var accounts []string
	for _, ref := range r.spec.GetBoundServiceAccountToken() {
		accounts = append(accounts, ref.GetServiceAccountName())
	}
	if vault := r.spec.GetHashiCorpVault(); vault.GetAuthentication() == methodKubernetes {
		accounts = append(accounts, vault.GetCredential().GetServiceAccountName())
	}
	return !slices.ContainsFunc(accounts, func(account string) bool { return r.authorMay(ctx, r.minting(account)) != nil })
}

// nativeSpec leaves to KEDA what depends on the consumer. It names no key that
// the Secret lacks, since KEDA would take that for an empty string.
func (g *goods) nativeSpec(name string, spec *kedav1.TriggerAuthenticationSpec) *kedav1.TriggerAuthenticationSpec {
	native := &kedav1.TriggerAuthenticationSpec{PodIdentity: spec.GetPodIdentity()}
	for _, e := range decisive(spec) {
		if variable, ok := e.item.(*kedav1.EnvironmentRef); ok {
			native.Env = append(native.Env, variable)
		} else if _, has := g.data[keyOf(e.parameter)]; has {
			native.SecretTargetRef = append(native.SecretTargetRef, &kedav1.TargetRef{Parameter: e.parameter, Name: secretPrefix + name, Key: keyOf(e.parameter)})
		}
	}
	return native
}
