package main

import (
	"strings"
	"testing"
)

func TestGoalsAreRatiosWithinARun(t *testing.T) {
	took := func(times ...float64) (samples []sample) {
		for _, time := range times {
			samples = append(samples, sample{seconds: time, requests: 11, writes: 1, providerMegabytes: 300})
		}
		return samples
	}
	const thousand = "1000 ConfigMaps"
	var out strings.Builder
	if err := printGoals(&out, goalsAt([]int{200, 1000}), results{
		{thousand, ourBundle, apply}: took(9, 2, 1), {thousand, kapp, apply}: took(8), {thousand, kubectl, apply}: took(5),
		{thousand, ourBundle, plan}: took(1), {thousand, kapp, plan}: took(1.5),
		{thousand, ourBundle, destroy}: took(1), {thousand, kubectl, destroy}: took(9),
		{"10000 ConfigMaps", ourBundle, apply}: took(26), {changeTitle(1000), ourBundle, change}: took(1),
	}); err != nil {
		t.Fatal(err)
	}
	want := `Goals subject step goal measured
		1000 ConfigMaps kubectl_bundle apply at least 2× as fast as kapp and kubectl 2.50 met
		1000 ConfigMaps kubectl_bundle plan at least 2× as fast as kapp 1.50 MISSED
		1000 ConfigMaps kubectl_bundle destroy at least 1.5× as fast as kapp and kubectl not compared
		One changed of 1000 ConfigMaps kubectl_bundle change at most 1 writes 1.00 met
		One changed of 1000 ConfigMaps kubectl_bundle change at most 10 requests 11.00 MISSED
		10000 ConfigMaps kubectl_bundle apply at most 12× the time of 1000 ConfigMaps 13.00 MISSED
		10000 ConfigMaps kubectl_bundle apply at most 400 provider peak MB 300.00 met`
	if strings.Join(strings.Fields(out.String()), " ") != strings.Join(strings.Fields(want), " ") {
		t.Error(out.String())
	}
}
