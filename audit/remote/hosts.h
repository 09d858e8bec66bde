/* The files of remote workers that a build used, summed up for each platform. */
#pragma once

#include "base/table.h"
#include "proto/record.pb-c.h"
#include "proto/report.pb-c.h"

/* A zeroed one is empty. */
typedef struct {
    Table platforms;
} RemoteHosts;

/* A Record that did not run remotely is passed over. Nothing is borrowed from it. */
void remote_hosts_note(Arena *arena, RemoteHosts *hosts, const Record *record);

/* Adds an inventory for each platform, after this machine's. That goes if it is empty. */
void remote_hosts_report(Arena *arena, const RemoteHosts *hosts, Report *report);
