package validate

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// shape checks what field options cannot say about a message that kinds share.
type shape func(proto.Message) field.ErrorList

var shapes = map[protoreflect.FullName]shape{
	"garret.common.v1.AccessQuota":   shapeOf(checkQuota),
	"garret.common.v1.KindSecretRef": shapeOf(checkSecretRef[*commonv1.KindSecretRef]),
	"garret.common.v1.LabelSelector": shapeOf(checkSelector),
	"garret.common.v1.ObjectMeta":    shapeOf(checkTemplateMeta),
	"garret.common.v1.PolicyRule":    shapeOf(checkPolicyRule),
	"garret.common.v1.SecretRef":     shapeOf(checkSecretRef[*commonv1.SecretRef]),
	"garret.common.v1.UserOrTeam":    shapeOf(checkUserOrTeam),
	"google.protobuf.Timestamp":      shapeOf(checkTime),
}

func shapeOf[M proto.Message](check func(M) field.ErrorList) shape {
	return func(message proto.Message) field.ErrorList {
		typed, _ := message.(M)
		return check(typed)
	}
}

// checkTemplateMeta leaves the name alone: what a template makes gets its own.
func checkTemplateMeta(meta *commonv1.ObjectMeta) field.ErrorList {
	return append(
		metavalidation.ValidateLabels(meta.GetLabels(), field.NewPath("labels")),
		apivalidation.ValidateAnnotations(meta.GetAnnotations(), field.NewPath("annotations"))...,
	)
}

func checkSelector(selector *commonv1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(KubeSelector(selector), metavalidation.LabelSelectorValidationOptions{}, here)
}

// Selector compiles a selector. One that is not valid matches nothing.
func Selector(selector *commonv1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(KubeSelector(selector))
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// KubeSelector returns a selector as Kubernetes spells it.
func KubeSelector(selector *commonv1.LabelSelector) *metav1.LabelSelector {
	converted := &metav1.LabelSelector{MatchLabels: selector.GetMatchLabels()}
	for _, requirement := range selector.GetMatchExpressions() {
		converted.MatchExpressions = append(converted.MatchExpressions, metav1.LabelSelectorRequirement{
			Key:      requirement.GetKey(),
			Operator: metav1.LabelSelectorOperator(requirement.GetOperator()),
			Values:   requirement.GetValues(),
		})
	}
	return converted
}

func checkUserOrTeam(subject *commonv1.UserOrTeam) field.ErrorList {
	if subject.GetUser() != "" && subject.GetTeam() != "" {
		return field.ErrorList{field.Forbidden(field.NewPath("team"), "name either a user or a team, not both")}
	}
	return nil
}

type secretRef interface {
	proto.Message
	GetSecretName() string
}

func checkSecretRef[R secretRef](ref R) field.ErrorList {
	if ref.GetSecretName() == "" && proto.Size(ref) > 0 {
		return field.ErrorList{field.Required(field.NewPath("secretName"), "a reference must name its secret")}
	}
	return nil
}

func checkPolicyRule(rule *commonv1.PolicyRule) field.ErrorList {
	groups, resources := len(rule.GetApiGroups()), len(rule.GetResources())
	if len(rule.GetNonResourceUrls()) > 0 {
		if groups+resources+len(rule.GetResourceNames()) > 0 {
			return field.ErrorList{field.Forbidden(field.NewPath("nonResourceURLs"), "a rule covers resources or URLs, not both")}
		}
		return nil
	}
	var errs field.ErrorList
	if groups == 0 {
		errs = append(errs, field.Required(field.NewPath("apiGroups"), `the core group is ""`))
	}
	if resources == 0 {
		errs = append(errs, field.Required(field.NewPath("resources"), "a rule covers resources or nonResourceURLs"))
	}
	return errs
}

func checkTime(moment *timestamppb.Timestamp) field.ErrorList {
	if !moment.IsValid() {
		return invalid(omitted, "must be a time in the years 1 to 9999")
	}
	return nil
}
