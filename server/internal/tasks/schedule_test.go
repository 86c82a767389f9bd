package tasks

import (
	"fmt"
	"maps"
	"testing"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
)

func TestTurnsStarveNobody(t *testing.T) {
	t.Parallel()
	backlog := func(creator string, count int) (tasks []*v1.Task) {
		for range count {
			tasks = append(tasks, &v1.Task{Status: &v1.TaskStatus{CreatorUid: creator}})
		}
		return tasks
	}
	crowd := map[string]int{}
	for i := range maxRunning {
		crowd[fmt.Sprint(i)] = 1
	}
	for _, tc := range []struct {
		name       string
		busy, want map[string]int
	}{
		{"each has a bound", map[string]int{}, map[string]int{"flood": 4, "late": 2}},
		{"the last shared place goes to whoever has fewer", map[string]int{"a": 4, "b": 4, "c": 4, "flood": 2, "late": 1}, map[string]int{"late": 1}},
		{"places are kept for those who have none", map[string]int{"a": 4, "b": 4, "c": 4, "d": 4, "flood": 1}, map[string]int{"late": 1}},
		{"the server has a bound", crowd, map[string]int{}},
	} {
		got := map[string]int{}
		for _, task := range turns(append(backlog("flood", 40), backlog("late", 2)...), tc.busy) {
			got[task.GetStatus().GetCreatorUid()]++
		}
		if !maps.Equal(got, tc.want) {
			t.Errorf("%s: began %v, want %v", tc.name, got, tc.want)
		}
	}
}
