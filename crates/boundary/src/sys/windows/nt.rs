//! The calls into Windows, each wrapped so that it is safe to use. Records go in and out as bytes.

#![allow(unsafe_code, reason = "the standard library has no calls that work from a directory's handle")]

use std::{
    ffi::OsString,
    fs::File,
    io,
    os::windows::{
        ffi::OsStringExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    ptr,
};

use windows_sys::{
    Wdk::{
        Foundation::OBJECT_ATTRIBUTES,
        Storage::FileSystem::{
            FILE_INFORMATION_CLASS, FILE_SYNCHRONOUS_IO_NONALERT, FileFullDirectoryInformation, NtCreateFile,
            NtQueryDirectoryFile, NtQueryInformationFile, NtSetInformationFile,
        },
    },
    Win32::{
        Foundation::{
            ERROR_ALREADY_EXISTS, ERROR_DELETE_PENDING, ERROR_LOCK_VIOLATION, GetLastError, NTSTATUS,
            OBJ_CASE_INSENSITIVE, RtlNtStatusToDosError, STATUS_DELETE_PENDING, STATUS_FILE_IS_A_DIRECTORY,
            STATUS_NO_MORE_FILES, STATUS_NO_SUCH_FILE, UNICODE_STRING,
        },
        Security::{DACL_SECURITY_INFORMATION, GetKernelObjectSecurity, SetKernelObjectSecurity},
        Storage::FileSystem::{
            BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_NORMAL, FILE_NAME_OPENED, FILE_READ_ATTRIBUTES,
            GetFileInformationByHandle, GetFinalPathNameByHandleW, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY,
            LockFileEx, SYNCHRONIZE,
        },
        System::{
            IO::{DeviceIoControl, IO_STATUS_BLOCK, OVERLAPPED, OVERLAPPED_0_0},
            Threading::CreateEventW,
        },
    },
};

const FSCTL_GET_REPARSE_POINT: u32 = 0x0009_00a8;

/// As much as a share sends at once, and aligned as every record must be.
#[repr(C, align(8))]
struct Buffer([u8; Buffer::BYTES]);

impl Buffer {
    const BYTES: usize = 64 * 1024;
    const LENGTH: u32 = Self::BYTES as u32;

    fn new() -> Box<Self> {
        Box::new(Self([0; Self::BYTES]))
    }

    fn holding(bytes: &[u8]) -> io::Result<Box<Self>> {
        let mut buffer = Self::new();
        buffer.0.get_mut(..bytes.len()).ok_or(io::ErrorKind::InvalidInput)?.copy_from_slice(bytes);
        Ok(buffer)
    }

    fn first(&self, length: usize) -> Vec<u8> {
        self.0[..length.min(Self::BYTES)].to_vec()
    }
}

/// The arguments of `NtCreateFile` that differ between uses.
#[derive(Clone, Copy)]
pub struct How {
    pub access: u32,
    pub share: u32,
    pub disposition: u32,
    pub options: u32,
}

/// Opens a name relative to a handle. An empty name opens the same entry again.
pub fn open(start: &File, name: &[u16], how: How) -> io::Result<File> {
    let length = u16::try_from(size_of_val(name)).map_err(|_| io::ErrorKind::InvalidFilename)?;
    let name = UNICODE_STRING { Length: length, MaximumLength: length, Buffer: name.as_ptr().cast_mut() };
    let object = OBJECT_ATTRIBUTES {
        Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
        RootDirectory: start.as_raw_handle(),
        ObjectName: &name,
        Attributes: OBJ_CASE_INSENSITIVE,
        ..OBJECT_ATTRIBUTES::default()
    };
    let (mut handle, mut outcome) = (ptr::null_mut(), IO_STATUS_BLOCK::default());
    // SAFETY: every pointer is to a value that outlives the call, and the name is only read.
    check(unsafe {
        NtCreateFile(
            &mut handle,
            how.access | SYNCHRONIZE | FILE_READ_ATTRIBUTES,
            &object,
            &mut outcome,
            ptr::null(),
            FILE_ATTRIBUTE_NORMAL,
            how.share,
            how.disposition,
            how.options | FILE_SYNCHRONOUS_IO_NONALERT,
            ptr::null(),
            0,
        )
    })?;
    // SAFETY: the call succeeded, so the handle is open and nothing else owns it.
    Ok(unsafe { File::from_raw_handle(handle) })
}

/// The next records of a directory's listing; `None` after the last.
pub fn next_entries(dir: &File, from_the_start: bool) -> io::Result<Option<Vec<u8>>> {
    let (mut buffer, mut outcome) = (Buffer::new(), IO_STATUS_BLOCK::default());
    // SAFETY: the buffer has the stated length, and the handle is synchronous, so nothing is written after the call.
    let status = unsafe {
        NtQueryDirectoryFile(
            dir.as_raw_handle(),
            ptr::null_mut(),
            None,
            ptr::null(),
            &mut outcome,
            buffer.0.as_mut_ptr().cast(),
            Buffer::LENGTH,
            FileFullDirectoryInformation,
            false,
            ptr::null(),
            from_the_start,
        )
    };
    match status {
        STATUS_NO_MORE_FILES | STATUS_NO_SUCH_FILE => Ok(None),
        other => check(other).map(|()| Some(buffer.first(outcome.Information)).filter(|records| !records.is_empty())),
    }
}

pub fn query(file: &File, class: FILE_INFORMATION_CLASS) -> io::Result<Vec<u8>> {
    let (mut buffer, mut outcome) = (Buffer::new(), IO_STATUS_BLOCK::default());
    let record = buffer.0.as_mut_ptr().cast();
    // SAFETY: the buffer has the stated length, and the handle is synchronous.
    check(unsafe { NtQueryInformationFile(file.as_raw_handle(), &mut outcome, record, Buffer::LENGTH, class) })?;
    Ok(buffer.first(outcome.Information))
}

pub fn set(file: &File, class: FILE_INFORMATION_CLASS, record: &[u8]) -> io::Result<()> {
    let (buffer, mut outcome) = (Buffer::holding(record)?, IO_STATUS_BLOCK::default());
    let (record, length) = (buffer.0.as_ptr().cast(), record.len() as u32);
    // SAFETY: the buffer holds at least the stated length. The kernel checks the lengths and handles in it.
    check(unsafe { NtSetInformationFile(file.as_raw_handle(), &mut outcome, record, length, class) })
}

pub fn identity(file: &File) -> io::Result<BY_HANDLE_FILE_INFORMATION> {
    let mut found = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the pointer is to a record of the type that the call fills.
    succeeded(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut found) }).map(|()| found)
}

pub fn reparse_data(file: &File) -> io::Result<Vec<u8>> {
    let (mut buffer, mut length) = (Buffer::new(), 0);
    let (handle, output) = (file.as_raw_handle(), buffer.0.as_mut_ptr().cast());
    // SAFETY: the buffer has the stated length, and the handle is synchronous.
    succeeded(unsafe {
        DeviceIoControl(
            handle,
            FSCTL_GET_REPARSE_POINT,
            ptr::null(),
            0,
            output,
            Buffer::LENGTH,
            &mut length,
            ptr::null_mut(),
        )
    })?;
    Ok(buffer.first(length as usize))
}

/// Where a handle is now, starting with `\\?\`.
pub fn path_of(file: &File) -> io::Result<OsString> {
    let mut path = vec![0; 32 * 1024];
    // SAFETY: the buffer has the stated number of characters.
    let length = unsafe {
        GetFinalPathNameByHandleW(file.as_raw_handle(), path.as_mut_ptr(), path.len() as u32, FILE_NAME_OPENED)
    };
    let found = path.get(..length as usize).filter(|found| !found.is_empty());
    found.map(OsString::from_wide).ok_or_else(io::Error::last_os_error)
}

/// A security descriptor that holds the file's access list alone.
pub fn access_list(file: &File) -> io::Result<Vec<u8>> {
    let (mut buffer, mut length) = (Buffer::new(), 0);
    let (handle, output) = (file.as_raw_handle(), buffer.0.as_mut_ptr().cast());
    // SAFETY: the buffer has the stated length.
    succeeded(unsafe {
        GetKernelObjectSecurity(handle, DACL_SECURITY_INFORMATION, output, Buffer::LENGTH, &mut length)
    })?;
    Ok(buffer.first(length as usize))
}

/// Takes what [`access_list`] gave.
pub fn set_access_list(file: &File, descriptor: &[u8]) -> io::Result<()> {
    let mut buffer = Buffer::holding(descriptor)?;
    let descriptor = buffer.0.as_mut_ptr().cast();
    // SAFETY: the descriptor is one that the system made, so its offsets lie within the buffer.
    succeeded(unsafe { SetKernelObjectSecurity(file.as_raw_handle(), DACL_SECURITY_INFORMATION, descriptor) })
}

/// Locks one byte far past any content until the handle is closed. `false` if it is taken and `waits` is not set.
pub fn lock_far_byte(file: &File, waits: bool) -> io::Result<bool> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous = OVERLAPPED_0_0 { Offset: 0, OffsetHigh: 0x7fff_ffff };
    let flags = LOCKFILE_EXCLUSIVE_LOCK | if waits { 0 } else { LOCKFILE_FAIL_IMMEDIATELY };
    // SAFETY: the handle is synchronous, so `place` is not used after the call.
    match succeeded(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) }) {
        Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) => Ok(false),
        other => other.map(|()| true),
    }
}

/// Makes a named object that lasts as long as its handle. `None` if another handle has that name.
pub fn claim(name: &str) -> io::Result<Option<OwnedHandle>> {
    let name: Vec<u16> = name.encode_utf16().chain([0]).collect();
    // SAFETY: the name ends in NUL. A handle that is not null is open, and nothing else owns it.
    unsafe {
        let handle = CreateEventW(ptr::null(), 0, 0, name.as_ptr());
        if handle.is_null() {
            return Err(io::Error::last_os_error());
        }
        let is_taken = GetLastError() == ERROR_ALREADY_EXISTS;
        Ok(Some(OwnedHandle::from_raw_handle(handle)).filter(|_| !is_taken))
    }
}

fn check(status: NTSTATUS) -> io::Result<()> {
    match status {
        0.. => Ok(()),
        // The usual translation would make both of these "access denied".
        STATUS_DELETE_PENDING => Err(io::Error::from_raw_os_error(ERROR_DELETE_PENDING as i32)),
        STATUS_FILE_IS_A_DIRECTORY => Err(io::ErrorKind::IsADirectory.into()),
        // SAFETY: it takes any number.
        _ => Err(io::Error::from_raw_os_error(unsafe { RtlNtStatusToDosError(status) } as i32)),
    }
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
