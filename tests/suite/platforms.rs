//! The rules of shared file systems and of Windows, tried on this system.
