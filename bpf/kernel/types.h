/* The kernel's structures, with only the fields that are read. libbpf finds their offsets. */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/architecture.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
    struct list_head *next;
};

struct qstr {
    const unsigned char *name;
};

struct inode {
    unsigned short i_mode;
    unsigned long i_ino;
};

struct dentry {
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
};

struct file_system_type {
    const char *name;
};

struct super_block {
    __u32 s_dev;
    unsigned long s_magic;
    struct file_system_type *s_type;
};

struct vfsmount {
    struct dentry *mnt_root;
    struct super_block *mnt_sb;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct list_head mnt_mounts, mnt_child;
    int mnt_id;
};

struct mnt_namespace {
    struct mount *root;
    __u64 event;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
    struct inode *f_inode;
    unsigned int f_mode;
    void *private_data;
};

/* Since Linux 6.7. */
struct backing_file {
    struct file file;
    struct path user_path;
};

struct sock_common {
    unsigned short skc_family;
    __u16 skc_num; /* the local port, in the processor's byte order */
};

struct sock;

struct socket {
    struct sock *sk; /* which begins with a sock_common */
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root, pwd;
};

struct ns_common {
    unsigned int inum;
};

struct user_namespace {
    struct user_namespace *parent;
    int level;
    struct ns_common ns;
};

struct cred {
    struct user_namespace *user_ns;
};

struct nsproxy {
    struct mnt_namespace *mnt_ns;
};

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct mm_struct {
    unsigned long start_code, end_code, arg_start, arg_end;
};

struct vm_area_struct {
    struct file *vm_file;
};

struct task_struct {
    struct thread_info thread_info;
    int tgid;
    __u64 start_time, self_exec_id;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    const struct cred *real_cred;
    struct mm_struct *mm;
    struct fs_struct *fs;
    struct files_struct *files;
    struct nsproxy *nsproxy;
};

struct linux_binprm {
    struct file *file;
    const char *filename, *interp;
};

struct io_ring_ctx {
    unsigned int flags;
    __u32 *sq_array;
    void *sq_sqes;
    unsigned int cached_sq_head, sq_entries;
};

struct io_cqe {
    __u64 user_data;
    __s32 res;
};

struct io_kiocb {
    __u8 opcode;
    struct io_cqe cqe;
    struct io_ring_ctx *ctx;
};

#pragma clang attribute pop

/* The structure whose `member` is at `pointer`. */
#define CONTAINER(pointer, type, member)                                                           \
    ((type *)((char *)(pointer)-bpf_core_field_offset(type, member)))
