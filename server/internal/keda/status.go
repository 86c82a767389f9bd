package keda

import (
	"context"
	"slices"
	"strings"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// maxNames bounds each list of consumers that a cluster adds to a status, in bytes.
const maxNames = 2 << 10

func deliveryOf(object *resource.Object, cluster string) *kedav1.Delivery {
	for _, delivery := range resource.As[*authentication](object).GetStatus().GetDeliveries() {
		if delivery.GetCluster() == cluster {
			return delivery
		}
	}
	return nil
}

// report takes nil for an object that has gone, and for a cluster that has no delivery any longer.
func (f *feature) report(ctx context.Context, object *resource.Object, cluster string, delivery *kedav1.Delivery) error {
	if object == nil {
		return nil
	}
	return f.kind.Amend(ctx, object, func(next schema.Object) { setDelivery(next, cluster, delivery) })
}

func setDelivery(object schema.Object, cluster string, delivery *kedav1.Delivery) {
	next, _ := object.(*authentication)
	deliveries := slices.DeleteFunc(next.GetStatus().GetDeliveries(), func(d *kedav1.Delivery) bool { return d.GetCluster() == cluster })
	if delivery != nil {
		deliveries = append(deliveries, delivery)
	}
	slices.SortFunc(deliveries, func(a, b *kedav1.Delivery) int { return strings.Compare(a.GetCluster(), b.GetCluster()) })
	if next.Status = nil; len(deliveries) > 0 {
		next.Status = &kedav1.TriggerAuthenticationStatus{
			Deliveries:    deliveries,
			Scaledobjects: consumers(deliveries, (*kedav1.Delivery).GetScaledobjects), Scaledjobs: consumers(deliveries, (*kedav1.Delivery).GetScaledjobs),
		}
	}
}

func consumers(deliveries []*kedav1.Delivery, list func(*kedav1.Delivery) string) string {
	var names []string
	for _, delivery := range deliveries {
		names = append(names, splitList(list(delivery))...)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}

// clipNames drops the last names of a long list.
func clipNames(list string) string {
	if len(list) <= maxNames {
		return list
	}
	return list[:max(strings.LastIndexByte(list[:maxNames+1], ','), 0)]
}
