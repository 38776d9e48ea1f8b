package footprint

import (
	"debug/elf"
	"syscall"
)

// UnmapStartUpCode hands back the pages of the program's file that have been used so far. Most held code and
// tables that only start-up needs. The kernel keeps them in its cache, and maps those that are used again.
func UnmapStartUpCode() {
	program, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer program.Close()
	for _, segment := range program.Progs {
		// Only a program at a fixed address has its segments where the file says. A writable one has data that the file lacks.
		if program.Type == elf.ET_EXEC && segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			// A refusal costs only memory.
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Filesz), syscall.MADV_DONTNEED)
		}
	}
}
