package cluster

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// probePatience bounds each question to a cluster about itself.
const probePatience = 4 * time.Second

// oldest is the first Kubernetes with ValidatingAdmissionPolicy v1.
var oldest = utilversion.MajorMinor(1, 30)

// Facts is what a cluster says about itself.
type Facts struct {
	Version string
	// ID is the UID of kube-system, which lives as long as the cluster does.
	ID string
}

// Examine finds out whether Garret can work with a cluster.
func (l *Link) Examine(ctx context.Context) (facts Facts, failure *Failure) {
	if facts.Version, failure = l.version(ctx); failure != nil {
		return facts, failure
	}
	if parsed, err := utilversion.ParseGeneric(facts.Version); err != nil || parsed.LessThan(oldest) {
		return facts, Fail("TooOld", "it runs Kubernetes %q, and Garret needs %s or later", facts.Version, oldest)
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "*", Group: "*", Resource: "*"},
	}}
	if err := l.exchange(ctx, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review, &review); err != nil {
		return facts, diagnose(err)
	}
	if !review.Status.Allowed {
		return facts, Fail(ReasonForbidden, "Garret's credentials are not those of a cluster-admin, which it must be to hand out roles and impersonate")
	}
	system, err := Namespaces.Get(ctx, l, "", metav1.NamespaceSystem)
	if err != nil {
		return facts, diagnose(err)
	}
	facts.ID = string(system.UID)
	return facts, nil
}

// version is the cheapest request that also tests the credentials.
func (l *Link) version(ctx context.Context) (string, *Failure) {
	const maxLength = 64
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	var info version.Info
	if err := l.exchange(ctx, "/version", nil, &info); err != nil {
		return "", diagnose(err)
	}
	return info.GitVersion[:min(len(info.GitVersion), maxLength)], nil
}
