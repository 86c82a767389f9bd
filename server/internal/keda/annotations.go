package keda

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/validate"
)

const (
	annotationNamespace = "garret.io/source-namespace"
	annotationDeliverTo = "garret.io/deliver-to"
	annotationRefresh   = "garret.io/refresh-interval"

	defaultNamespace           = "keda"
	defaultRefresh, minRefresh = time.Minute, time.Second
	maxDestinations            = 100

	// secretPrefix and an authentication's name make the name of its delivered Secret.
	secretPrefix = "garret-cta-"
)

var annotationsPath = field.NewPath("metadata", "annotations")

func namespaceOf(meta *commonv1.ObjectMeta) string {
	return cmp.Or(meta.GetAnnotations()[annotationNamespace], defaultNamespace)
}

func destinationsOf(meta *commonv1.ObjectMeta) []string {
	return splitList(meta.GetAnnotations()[annotationDeliverTo])
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func dropDestination(meta *commonv1.ObjectMeta, cluster string) {
	all := destinationsOf(meta)
	switch rest := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == cluster }); len(rest) {
	case len(all):
	case 0:
		delete(meta.GetAnnotations(), annotationDeliverTo)
	default:
		meta.Annotations[annotationDeliverTo] = strings.Join(rest, ",")
	}
}

// refreshOf returns 0 for an annotation that is no duration.
func refreshOf(meta *commonv1.ObjectMeta) time.Duration {
	text, given := meta.GetAnnotations()[annotationRefresh]
	if !given {
		return defaultRefresh
	}
	interval, _ := time.ParseDuration(text)
	return interval
}

func validateAnnotations(meta *commonv1.ObjectMeta) field.ErrorList {
	path := annotationsPath
	faults := validate.Text(path.Key(annotationNamespace), commonv1.Format_FORMAT_DNS_LABEL, namespaceOf(meta))
	if refreshOf(meta) < minRefresh {
		faults = append(faults, field.Invalid(path.Key(annotationRefresh), meta.GetAnnotations()[annotationRefresh], "must be a duration of at least 1s"))
	}
	destinations := destinationsOf(meta)
	if len(destinations) > maxDestinations {
		return append(faults, field.TooMany(path.Key(annotationDeliverTo), len(destinations), maxDestinations))
	}
	if limit := validation.DNS1123SubdomainMaxLength - len(secretPrefix); len(destinations) > 0 && len(meta.GetName()) > limit {
		faults = append(faults, field.TooLong(field.NewPath("metadata", "name"), "", limit))
	}
	return faults
}
