package review

import "strconv"

// machineDisk is a disk that is declared inside a machine.
type machineDisk struct {
	blocks string
	// deleted is the flag, in the block or else in the machine, that deletes the
	// disk with the machine. Without one, it is always deleted.
	deleted string
	// data tells a disk that was added for data from a boot or scratch disk.
	data bool
}

var (
	awsDisks       = []machineDisk{{"root_block_device", "delete_on_termination", false}, {"ebs_block_device", "delete_on_termination", true}}
	googleDisks    = []machineDisk{{"boot_disk", "auto_delete", false}, {"scratch_disk", "", false}}
	azureDisks     = []machineDisk{{"os_disk", "", false}}
	azureFleetDisk = []machineDisk{{"os_disk", "", false}, {"data_disk", "", false}}
)

var machineDisks = map[string][]machineDisk{
	"aws_instance":                                   awsDisks,
	"aws_spot_instance_request":                      awsDisks,
	"google_compute_instance":                        googleDisks,
	"google_compute_instance_from_template":          googleDisks,
	"azurerm_linux_virtual_machine":                  azureDisks,
	"azurerm_windows_virtual_machine":                azureDisks,
	"azurerm_linux_virtual_machine_scale_set":        azureFleetDisk,
	"azurerm_windows_virtual_machine_scale_set":      azureFleetDisk,
	"azurerm_orchestrated_virtual_machine_scale_set": azureFleetDisk,
	"azurerm_virtual_machine": {
		{"storage_os_disk", "delete_os_disk_on_termination", false},
		{"storage_data_disk", "delete_data_disks_on_termination", true},
	},
}

// lostDisks names the disks that are deleted with a machine, and reports
// whether any of them is a data disk.
func (c change) lostDisks() (m message, data bool) {
	machine := field{Value: c.Before}
	var lost, names []string
	for _, d := range machineDisks[c.Type] {
		index := 0
		for block := range machine.get(d.blocks).each() {
			if d.deleted == "" || block.get(d.deleted).IsTrue() || machine.get(d.deleted).IsTrue() {
				lost = append(lost, d.blocks+"["+strconv.Itoa(index)+"]")
				data = data || d.data
				if !c.BeforeSensitive.IsTrue() && !c.BeforeSensitive.Get(d.blocks).HasTrue() {
					names = append(names, block.texts("device_name", "name")...)
				}
			}
			index++
		}
	}
	if lost == nil {
		return message{}, false
	}
	return say("These disks are deleted with it: %s%s.", paths(lost...), aside(names...)), data
}
