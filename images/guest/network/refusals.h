/* The file in $VMRUN_REFUSALS. Most programs show no more than "connection refused". */
#pragma once

/* Appends a line. The file starts afresh once it has grown past 64 KiB. */
void refusals_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Notes the reason in the status line that reply starts with, if vmrun's proxy wrote it. */
void refusals_note_reply(const char *reply);
