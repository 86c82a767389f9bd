package identity

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	authenticationv1 "github.com/garret-io/garret/gen/garret/authentication/v1"
	authorizationv1 "github.com/garret-io/garret/gen/garret/authorization/v1"
	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	corev1 "github.com/garret-io/garret/gen/garret/core/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

func (f *Feature) reviewServices() []*rpc.Service {
	selves := rpc.Single(rpc.Gateway(v1.RegisterSelfServiceHandlerClient, v1.NewSelfServiceClient), f.createSelf)
	rpc.Handle(selves, "GetSelf", f.getSelf)
	return []*rpc.Service{
		selves,
		rpc.Single(rpc.Gateway(v1.RegisterSelfSubjectAccessReviewServiceHandlerClient, v1.NewSelfSubjectAccessReviewServiceClient), reviewSelf),
		rpc.Single(rpc.Gateway(v1.RegisterSubjectAccessReviewServiceHandlerClient, v1.NewSubjectAccessReviewServiceClient), f.reviewSubject),
		rpc.Single(rpc.Gateway(corev1.RegisterResourceAccessReviewServiceHandlerClient, corev1.NewResourceAccessReviewServiceClient), f.whoCan),
		// What kubectl auth asks.
		rpc.Single(rpc.Gateway(authorizationv1.RegisterSelfSubjectAccessReviewServiceHandlerClient, authorizationv1.NewSelfSubjectAccessReviewServiceClient), kubeCanI),
		rpc.Single(rpc.Gateway(authorizationv1.RegisterSelfSubjectRulesReviewServiceHandlerClient, authorizationv1.NewSelfSubjectRulesReviewServiceClient), kubeRules),
		rpc.Single(rpc.Gateway(authenticationv1.RegisterSelfSubjectReviewServiceHandlerClient, authenticationv1.NewSelfSubjectReviewServiceClient), kubeWhoAmI),
	}
}

// question is the spec of any access review.
type question interface {
	GetResourceAttributes() *commonv1.ResourceAttributes
	GetNonResourceAttributes() *commonv1.NonResourceAttributes
}

func actionOf(review schema.Object, asked question) (schema.Action, error) {
	about, path := asked.GetResourceAttributes(), asked.GetNonResourceAttributes()
	switch {
	case (about == nil) == (path == nil):
		return schema.Action{}, resource.Invalid(review, field.Required(specPath.Child("resourceAttributes"), "give either it or nonResourceAttributes"))
	case path != nil:
		return schema.Action{Verb: strings.ToLower(path.GetVerb()), Path: path.GetPath()}, nil
	case about.GetResource() == "":
		return schema.Action{}, resource.Invalid(review, field.Required(specPath.Child("resourceAttributes", "resource"), ""))
	}
	return schema.Action{
		Verb: about.GetVerb(), Group: about.GetGroup(), Resource: about.GetResource(), Subresource: about.GetSubresource(),
		Namespace: about.GetNamespace(), Name: about.GetName(),
	}, nil
}

func canI(ctx context.Context, review schema.Object, asked question) (*commonv1.AccessReviewStatus, error) {
	action, err := actionOf(review, asked)
	if err != nil {
		return nil, err
	}
	allowed, reason := authz.CallerOf(ctx).Review(action)
	return &commonv1.AccessReviewStatus{Allowed: allowed, Reason: reason}, nil
}

func reviewSelf(ctx context.Context, request *v1.CreateSelfSubjectAccessReviewRequest) (*v1.SelfSubjectAccessReview, error) {
	asked := request.GetSelfSubjectAccessReview()
	status, err := canI(ctx, asked, asked.GetSpec())
	return &v1.SelfSubjectAccessReview{Metadata: &commonv1.ObjectMeta{}, Spec: asked.GetSpec(), Status: status}, err
}

func kubeCanI(ctx context.Context, request *authorizationv1.CreateSelfSubjectAccessReviewRequest) (*authorizationv1.SelfSubjectAccessReview, error) {
	asked := request.GetSelfSubjectAccessReview()
	status, err := canI(ctx, asked, asked.GetSpec())
	return &authorizationv1.SelfSubjectAccessReview{Metadata: &commonv1.ObjectMeta{}, Spec: asked.GetSpec(), Status: status}, err
}

func (f *Feature) reviewSubject(_ context.Context, request *v1.CreateSubjectAccessReviewRequest) (*v1.SubjectAccessReview, error) {
	asked := request.GetSubjectAccessReview()
	spec := asked.GetSpec()
	action, err := actionOf(asked, spec)
	if err != nil {
		return nil, err
	}
	if spec.GetUser() == "" && len(spec.GetGroups()) == 0 {
		return nil, resource.Invalid(asked, field.Required(specPath.Child("user"), "give a user, groups or both"))
	}
	status := &commonv1.AccessReviewStatus{Reason: "there is no such user"}
	rights := f.Directory.Resolve(spec.GetUser())
	if len(spec.GetGroups()) > 0 {
		rights = f.Directory.Extend(rights, spec.GetGroups())
	}
	if rights != nil {
		grant := f.Directory.Review(rights, action)
		status.Allowed, status.Reason = grant.Allowed(), grant.String()
	}
	return &v1.SubjectAccessReview{Metadata: &commonv1.ObjectMeta{}, Spec: spec, Status: status}, nil
}

func (f *Feature) whoCan(ctx context.Context, request *corev1.CreateResourceAccessReviewRequest) (*corev1.ResourceAccessReview, error) {
	asked := request.GetResourceAccessReview()
	action, err := actionOf(asked, asked.GetSpec())
	if err != nil {
		return nil, err
	}
	review := authz.Reviewer(func(rights *authz.Rights, action schema.Action) (bool, string) {
		grant := f.Directory.Review(rights, action)
		return grant.Allowed(), grant.String()
	})
	if cluster := asked.GetSpec().GetCluster(); cluster != "" {
		if review, err = f.ReviewerIn(ctx, cluster); err != nil {
			return nil, err
		}
	}
	status := &corev1.ResourceAccessReviewStatus{}
	for _, rights := range f.Directory.Everybody() {
		if allowed, reason := review(rights, action); allowed {
			status.Grantees = append(status.Grantees, &corev1.Grantee{
				User: rights.User.GetMetadata().GetName(), Team: rights.Team.GetMetadata().GetName(), Reason: reason,
			})
		}
	}
	return &corev1.ResourceAccessReview{Metadata: &commonv1.ObjectMeta{}, Spec: asked.GetSpec(), Status: status}, nil
}

func kubeRules(ctx context.Context, request *authorizationv1.CreateSelfSubjectRulesReviewRequest) (*authorizationv1.SelfSubjectRulesReview, error) {
	caller := authz.CallerOf(ctx)
	status := &authorizationv1.SubjectRulesReviewStatus{}
	for _, rule := range caller.Rules() {
		if urls := rule.GetNonResourceUrls(); len(urls) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, &authorizationv1.NonResourceRule{Verbs: rule.GetVerbs(), NonResourceUrls: urls})
		} else {
			status.ResourceRules = append(status.ResourceRules, rule)
		}
	}
	if status.Incomplete = !caller.Unlimited(); status.GetIncomplete() {
		status.EvaluationError = "these are the rules of roles; owners and access rules add to them, and a key's scope narrows them"
	}
	return &authorizationv1.SelfSubjectRulesReview{Metadata: &commonv1.ObjectMeta{}, Spec: request.GetSelfSubjectRulesReview().GetSpec(), Status: status}, nil
}
