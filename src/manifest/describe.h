/* A manifest as the record keeps it. The caller owns the values. */
#pragma once

#include "codec/digest.h"
#include "codec/json.h"
#include "manifest/manifest.h"

/* Two runs that may do the same have the same description: it holds no id and no secret. */
struct json_object *describe_manifest(const struct manifest *manifest);

/* What holds the command, on this kernel and with the cgroup that was to be had. */
struct json_object *describe_confinement(const struct manifest *manifest,
					 const struct cgroup *cgroup);

/* Of the policy, and of the names and settings that a workspace's defaults go by. */
struct digest describe_policy(const struct manifest *manifest);
