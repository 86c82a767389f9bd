package budget

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/garret-io/garret/server/internal/validate"
)

// amounts has a number for each of a quota's keys: thousandths of a core, bytes, or a count.
type amounts map[string]int64

const (
	keyPods = "pods"
	// keyMark counts no resource. To change it makes a cluster count a quota's use anew, and shows when it has.
	keyMark = validate.QuotaMark
	// most is as far as an amount goes, so that sums cannot overflow.
	most = 1 << 52
)

func amountOf(key string, quantity resource.Quantity) int64 {
	scale, limit := resource.Scale(0), int64(most)
	if validate.IsCPU(key) {
		scale, limit = resource.Milli, most/1000
	}
	if quantity.CmpInt64(limit) > 0 {
		return most
	}
	return max(quantity.ScaledValue(scale), 0)
}

func quantityOf(key string, amount int64) *resource.Quantity {
	switch {
	case validate.IsCPU(key):
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	case validate.IsBytes(key) && amount%1024 == 0:
		return resource.NewQuantity(amount, resource.BinarySI)
	}
	return resource.NewQuantity(amount, resource.DecimalSI)
}

// grainOf is the least of a key that is worth handing out.
func grainOf(key string) int64 {
	switch {
	case validate.IsCPU(key):
		return 10
	case validate.IsBytes(key):
		return 1 << 20
	}
	return 1
}

func amountsIn(list corev1.ResourceList) amounts {
	found := amounts{}
	for key, quantity := range list {
		if key != keyMark {
			found[string(key)] = amountOf(string(key), quantity)
		}
	}
	return found
}

// parseAmounts leaves out what is no quantity.
func parseAmounts(spelt map[string]string) amounts {
	found := amounts{}
	for key, text := range spelt {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			found[key] = amountOf(key, quantity)
		}
	}
	return found
}

func (a amounts) list() corev1.ResourceList {
	list := corev1.ResourceList{}
	for key, amount := range a {
		list[corev1.ResourceName(key)] = *quantityOf(key, amount)
	}
	return list
}

func (a amounts) spelt() map[string]string {
	spelt := map[string]string{}
	for key, amount := range a {
		spelt[key] = quantityOf(key, amount).String()
	}
	return spelt
}

// String has the form of Kubernetes' own messages.
func (a amounts) String() string {
	var parts []string
	for _, key := range a.keys() {
		parts = append(parts, key+"="+quantityOf(key, a[key]).String())
	}
	return strings.Join(parts, ",")
}

func (a amounts) keys() []string { return slices.Sorted(maps.Keys(a)) }

// only returns an amount for each of the keys, and for no other.
func (a amounts) only(keys []string) amounts {
	picked := make(amounts, len(keys))
	for _, key := range keys {
		picked[key] = a[key]
	}
	return picked
}

func (a amounts) add(other amounts) {
	for key, amount := range other {
		a[key] += amount
	}
}

func largest(all ...amounts) amounts {
	found := amounts{}
	for _, each := range all {
		for key, amount := range each {
			found[key] = max(found[key], amount)
		}
	}
	return found
}

func (a amounts) covers(other amounts) bool {
	for key, amount := range other {
		if a[key] < amount {
			return false
		}
	}
	return true
}
