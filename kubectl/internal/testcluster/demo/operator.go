package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// operate plays a slow operator for the example's Database.
func operate(ctx context.Context, client dynamic.Interface) {
	const slowness = 4 * time.Second
	databases := client.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "databases"}).Namespace("default")
	patch := func(story, patch string, subresource ...string) {
		fmt.Println("    [operator]", story)
		if _, err := databases.Patch(ctx, "orders", types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...); err != nil && ctx.Err() == nil {
			fmt.Println("    [operator]", err)
		}
	}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		database, err := databases.Get(ctx, "orders", metav1.GetOptions{})
		switch {
		case err != nil:
		case database.GetDeletionTimestamp() != nil:
			fmt.Println("    [operator] taking a last backup; the finalizer holds up the destroy")
			time.Sleep(slowness)
			patch("backup done: removing the finalizer", `{"metadata":{"finalizers":null}}`)
		case database.GetFinalizers() == nil:
			patch("provisioning the database, and adding a finalizer", `{"metadata":{"finalizers":["example.com/backup"]}}`)
			time.Sleep(slowness)
			patch("status.lastOperation.state = Succeeded", `{"status":{"lastOperation":{"state":"Succeeded"}}}`, "status")
		}
	}
}
