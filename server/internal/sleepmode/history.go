package sleepmode

import (
	"maps"
	"math"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
)

const (
	day         = 24 * 60 * 60
	epochLength = 30 * day
)

// history is the finished sleep of a space.
type history struct {
	// Days has the seconds slept on each of the last days, by the day's start.
	Days      map[int64]int64 `json:"days,omitempty"`
	Epoch     epoch           `json:"epoch,omitzero"`
	LastEpoch epoch           `json:"lastEpoch,omitzero"`
}

type epoch struct {
	Start int64 `json:"start"`
	Slept int64 `json:"slept"`
}

func (e epoch) info() *clusterv1.EpochInfo {
	if e.Start == 0 {
		return nil
	}
	return &clusterv1.EpochInfo{Start: e.Start, Slept: e.Slept * 1000}
}

func overlap(from, to, start, end int64) int64 { return max(min(to, end)-max(from, start), 0) }

// with returns the history after one more sleep.
func (h history) with(from, to int64) history {
	days := map[int64]int64{}
	maps.Copy(days, h.Days)
	for start := max(from, to-epochLength) / day * day; start < to; start += day {
		days[start] += overlap(from, to, start, start+day)
	}
	maps.DeleteFunc(days, func(start, slept int64) bool { return slept == 0 || start+day < to-epochLength })
	if h.Days = days; h.Epoch.Start == 0 {
		h.Epoch.Start = from
	}
	for {
		h.Epoch.Slept += overlap(from, to, h.Epoch.Start, h.Epoch.Start+epochLength)
		if to < h.Epoch.Start+epochLength {
			return h
		}
		h.LastEpoch, h.Epoch = h.Epoch, epoch{Start: h.Epoch.Start + epochLength}
	}
}

// AddPercentages completes a status at some moment. Of the day at the edge of a period, it counts a part in proportion.
func AddPercentages(status *clusterv1.SleepModeConfigStatus, now int64) {
	percentage := func(period int64) *float64 {
		slept := 0.0
		if since := status.GetSleepingSince(); since != 0 {
			slept = float64(overlap(since, now, now-period, now))
		}
		for _, each := range status.GetSleptDays() {
			slept += float64(each.GetSlept()) / 1000 * float64(overlap(each.GetStart(), each.GetStart()+day, now-period, math.MaxInt64)) / day
		}
		return new(min(math.Round(slept/float64(period)*10000)/100, 100))
	}
	status.SleptLastSevenDays, status.SleptLastThirtyDays = percentage(7*day), percentage(30*day)
}
