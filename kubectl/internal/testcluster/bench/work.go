package main

import (
	"fmt"
	"slices"
	"strings"
)

// The steps of a work. A change is an apply after an edit.
const apply, plan, change, destroy = "apply", "plan", "change", "destroy"

// work is what each subject of one table does.
type work struct {
	title string
	input files
	edit  files // written before the change
	steps []string
}

var lifecycle = []string{apply, plan, destroy}

const (
	argoTitle, oneTitle = "Argo CD", "One object"
	// largeFactor is how many times larger than the last size the large bundle is.
	largeFactor = 10
)

func configMapsTitle(count int) string { return fmt.Sprint(count, " ConfigMaps") }
func chartTitle(count int) string      { return "Chart of " + configMapsTitle(count) }
func changeTitle(count int) string     { return "One changed of " + configMapsTitle(count) }

func configMap(index any) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: bench-%v\n  namespace: default\ndata:\n  colour: blue\n  index: \"%[1]v\"\n", index)
}

func configMaps(count int) work {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = configMap(i)
	}
	return work{title: configMapsTitle(count), input: files{"all.yaml": strings.Join(documents, "---\n")}, steps: lifecycle}
}

func chart(count int) work {
	return work{title: chartTitle(count), steps: lifecycle, input: files{
		"chart/Chart.yaml":         "apiVersion: v2\nname: bench\nversion: 1.0.0\n",
		"chart/values.yaml":        fmt.Sprintln("count:", count),
		"chart/templates/all.yaml": "{{ range until (int .Values.count) }}\n---\n" + configMap("{{ . }}") + "{{ end }}\n",
	}}
}

func oneChanged(count int) work {
	w := configMaps(count)
	w.title, w.steps = changeTitle(count), []string{apply, change, destroy}
	w.edit = files{"all.yaml": strings.Replace(w.input["all.yaml"], "blue", "green", 1)}
	return w
}

// oneObject plans several times, since a plan this short is mostly noise.
func oneObject() work {
	w := configMaps(1)
	w.title, w.steps = oneTitle, slices.Concat([]string{apply}, slices.Repeat([]string{plan}, 5), []string{destroy})
	return w
}
