package testcluster

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/manifest"
)

// Images with which the stand-in kubelet does not make a pod ready. Any other
// pod runs at once, or succeeds if it is not restarted always.
const (
	ImageMissing = "missing" // ErrImagePull, with a warning event
	ImageFailing = "failing" // the pod fails
)

// Nodes is how many nodes the cluster has.
const Nodes = 3

func core(resource string) schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource(resource)
}

// startKubelet registers the nodes, and plays their kubelets until stopped.
func startKubelet(ctx context.Context, client dynamic.Interface) (stop context.CancelFunc, err error) {
	capacity := map[string]any{"cpu": "1000", "memory": "1000Gi", "pods": "1000"}
	for i := range Nodes {
		name := fmt.Sprint("node-", i+1)
		node := map[string]any{
			"apiVersion": "v1", "kind": "Node",
			"metadata": map[string]any{"name": name, "labels": map[string]any{corev1.LabelOSStable: "linux", corev1.LabelHostname: name}},
			"status":   map[string]any{"capacity": capacity, "allocatable": capacity, "conditions": []any{map[string]any{"type": "Ready", "status": "True"}}},
		}
		if _, err := client.Resource(core("nodes")).Create(ctx, &unstructured.Unstructured{Object: node}, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			pods, err := client.Resource(core("pods")).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
			if err != nil {
				continue
			}
			for event := range pods.ResultChan() {
				var pod corev1.Pod
				object, ok := event.Object.(*unstructured.Unstructured)
				if ok && event.Type != watch.Deleted && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) == nil {
					_ = tend(ctx, client, pod) // it fails only for a pod that is gone
				}
			}
		}
	}()
	return stop, nil
}

func tend(ctx context.Context, client dynamic.Interface, pod corev1.Pod) error {
	pods := client.Resource(core("pods")).Namespace(pod.Namespace)
	switch {
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	case pod.Spec.NodeName == "" || pod.Status.StartTime != nil:
		return nil
	}
	now, container := metav1.Now(), pod.Spec.Containers[0]
	phase, ready, state := corev1.PodRunning, corev1.ConditionFalse, corev1.ContainerState{}
	switch {
	case strings.HasPrefix(container.Image, ImageMissing):
		phase, state.Waiting = corev1.PodPending, &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}
		event := map[string]any{
			"apiVersion": "v1", "kind": "Event", "metadata": map[string]any{"generateName": pod.Name + "."},
			"type": "Warning", "reason": "Failed", "message": "Failed to pull image " + container.Image,
			"involvedObject": map[string]any{"kind": "Pod", "namespace": pod.Namespace, "name": pod.Name, "uid": string(pod.UID)},
		}
		if _, err := client.Resource(core("events")).Namespace(pod.Namespace).Create(ctx, &unstructured.Unstructured{Object: event}, metav1.CreateOptions{}); err != nil {
			return err
		}
	case strings.HasPrefix(container.Image, ImageFailing):
		phase, state.Terminated = corev1.PodFailed, &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, FinishedAt: now}
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		phase, state.Terminated = corev1.PodSucceeded, &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: now}
	default:
		ready, state.Running = corev1.ConditionTrue, &corev1.ContainerStateRunning{StartedAt: now}
	}
	_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, manifest.JSON(map[string]any{"status": corev1.PodStatus{
		Phase: phase, StartTime: &now,
		Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: now}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: state, Ready: ready == corev1.ConditionTrue}},
	}}), metav1.PatchOptions{}, "status")
	return err
}
