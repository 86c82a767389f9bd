// Package connector gives Garret an identity in a cluster, by the caller's own
// kubeconfig. The caller's credentials never go to the server.
//
// The binding owns the ServiceAccount. So the server can remove both with one
// request, which is the last that it has the right to make.
package connector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

const (
	bindingName      = "garret-connector"
	accountName      = "garret"
	accountNamespace = metav1.NamespaceSystem
	label            = "garret.io/connector"
	rbacGroup        = "rbac.authorization.k8s.io"

	// tokenLifetime is what is asked for. The server renews a token halfway through what it got.
	tokenLifetime = 7 * 24 * time.Hour
)

// RemoveCommand undoes [Connector.Install].
const RemoveCommand = "kubectl delete clusterrolebinding " + bindingName

func binding() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": rbacGroup + "/v1",
		"kind":       "ClusterRoleBinding",
		"metadata":   map[string]any{"name": bindingName, "labels": map[string]any{label: "true"}},
		"roleRef":    map[string]any{"apiGroup": rbacGroup, "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects":   []any{map[string]any{"kind": "ServiceAccount", "namespace": accountNamespace, "name": accountName}},
	}}
}

func account() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "ServiceAccount",
		"metadata":   map[string]any{"namespace": accountNamespace, "name": accountName, "labels": map[string]any{label: "true"}},
	}}
}

// Manifest returns the objects in YAML. The owner reference is missing, since it needs the binding's UID.
func Manifest() (string, error) {
	first, err1 := yaml.Marshal(binding())
	second, err2 := yaml.Marshal(account())
	return fmt.Sprintf("%s---\n%s", first, second), errors.Join(err1, err2)
}

// Connector manages Garret's identity in one cluster.
type Connector struct {
	bindings, accounts dynamic.ResourceInterface
	created            []part
}

type part struct {
	resource dynamic.ResourceInterface
	object   *unstructured.Unstructured
}

func (p part) String() string { return "the " + p.object.GetKind() + " " + p.object.GetName() }

// New sends no request yet.
func New(caller *rest.Config) (*Connector, error) {
	client, err := dynamic.NewForConfig(caller)
	if err != nil {
		return nil, err
	}
	return &Connector{
		bindings: client.Resource(schema.GroupVersionResource{Group: rbacGroup, Version: "v1", Resource: "clusterrolebindings"}),
		accounts: client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}).Namespace(accountNamespace),
	}, nil
}

// Install applies the objects, and returns a new token.
func (c *Connector) Install(ctx context.Context) (token string, err error) {
	owner, owned := part{c.bindings, binding()}, part{c.accounts, account()}
	// Both before any write: the binding alone would empower someone else's account.
	ownerIsNew, err := owner.isNew(ctx)
	if err != nil {
		return "", err
	}
	ownedIsNew, err := owned.isNew(ctx)
	if err != nil {
		return "", err
	}
	applied, err := c.apply(ctx, owner, ownerIsNew)
	if err != nil {
		return "", err
	}
	owned.object.SetOwnerReferences([]metav1.OwnerReference{
		{APIVersion: applied.GetAPIVersion(), Kind: applied.GetKind(), Name: applied.GetName(), UID: applied.GetUID()},
	})
	if _, err := c.apply(ctx, owned, ownedIsNew); err != nil {
		return "", err
	}
	return c.requestToken(ctx)
}

// isNew refuses an object of the same name that is someone else's.
func (p part) isNew(ctx context.Context) (bool, error) {
	found, err := p.resource.Get(ctx, p.object.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return true, nil
	case err != nil:
		return false, fmt.Errorf("looking for %s: %w", p, err)
	case found.GetLabels()[label] != "true":
		return false, display.WithHint(fmt.Errorf("%s exists, and is not Garret's", p),
			"Nothing was changed. To give it to Garret, label it "+label+"=true.")
	}
	return false, nil
}

func (c *Connector) apply(ctx context.Context, p part, isNew bool) (*unstructured.Unstructured, error) {
	applied, err := p.resource.Apply(ctx, p.object.GetName(), p.object, metav1.ApplyOptions{FieldManager: bindingName, Force: true})
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", p, err)
	}
	if isNew {
		c.created = append(c.created, p)
	}
	return applied, nil
}

func (c *Connector) requestToken(ctx context.Context) (string, error) {
	answer, err := c.accounts.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authentication.k8s.io/v1",
		"kind":       "TokenRequest",
		"metadata":   map[string]any{"name": accountName},
		"spec":       map[string]any{"expirationSeconds": int64(tokenLifetime.Seconds())},
	}}, metav1.CreateOptions{}, "token")
	if err != nil {
		return "", fmt.Errorf("requesting a token: %w", err)
	}
	token, _, err := unstructured.NestedString(answer.Object, "status", "token")
	return token, err
}

// Undo deletes what [Connector.Install] has created. What it found stays, since
// an earlier connection may rest on that.
func (c *Connector) Undo(ctx context.Context) error {
	for _, p := range slices.Backward(c.created) {
		if err := p.resource.Delete(ctx, p.object.GetName(), metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting %s: %w", p, err)
		}
	}
	return nil
}
