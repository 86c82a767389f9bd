package proxy

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/fleet"
	"github.com/garret-io/garret/server/internal/schema"
)

// This file serves `kubectl --as` for those whom only the cluster knows, such
// as ServiceAccounts. The cluster's RBAC says who may.

// foreigner returns nil if the guards are to judge the impersonation, if there is one.
func (e *exchange) foreigner() *commonv1.KubeUser {
	user, groups, err := authn.Impersonation(e.r.Header)
	if err != nil || user == "" || e.Fleet.Directory.Resolve(user) != nil {
		return nil
	}
	return &commonv1.KubeUser{Username: user, Groups: groups}
}

func (e *exchange) forwardAsForeigner() error {
	for _, action := range e.impersonations() {
		if err := e.caller.Require(action, nil); err != nil { // the key's scope
			return err
		}
	}
	if lacking, ok := e.lacksToImpersonate(e.caller); ok {
		return authz.Forbidden(lacking, "%s cannot %s: no role in the cluster allows it", e.caller.Rights, authz.DescribeAction(lacking))
	}
	e.holdWhile(func(caller *authz.Caller) bool {
		_, lacks := e.lacksToImpersonate(caller)
		return !lacks
	})
	return e.forward()
}

func (e *exchange) lacksToImpersonate(caller *authz.Caller) (schema.Action, bool) {
	for _, action := range e.impersonations() {
		if !e.session.Allows(fleet.IdentityOf(caller.Rights), action) {
			return action, true
		}
	}
	return schema.Action{}, false
}

// impersonations returns the actions that Kubernetes would ask its RBAC about.
func (e *exchange) impersonations() []schema.Action {
	action := schema.Action{
		Verb: "impersonate", Resource: "users", Name: e.foreign.GetUsername(), InCluster: true, Cluster: e.action.Cluster,
		VirtualCluster: e.action.VirtualCluster,
	}
	needed := make([]schema.Action, 0, 1+len(e.foreign.GetGroups()))
	for _, group := range e.foreign.GetGroups() {
		needed = append(needed, action)
		needed[len(needed)-1].Resource, needed[len(needed)-1].Name = "groups", group
	}
	if account, ok := strings.CutPrefix(action.Name, "system:serviceaccount:"); ok {
		if namespace, name, _ := strings.Cut(account, ":"); isAccount(namespace, name) {
			action.Resource, action.Namespace, action.Name = "serviceaccounts", namespace, name
		}
	}
	return append(needed, action)
}

// isAccount matches the names that an API server takes for a ServiceAccount's, and not for a user's.
func isAccount(namespace, name string) bool {
	return len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) == 0
}
