<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for the fleet's network: only the interfaces that lead to the peers, and no multicast.
     The link fills in the words with a dollar sign. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>radio</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>1048576</receiveBufferSize>
      <!-- Packets for a peer that has gone wait here for ARP, and must leave room for the others'. -->
      <sendBufferSize>1048576</sendBufferSize>
      <!-- A radio that takes no more loses packets. By default the sender would wait. -->
      <non_blocking_send>true</non_blocking_send>
      <interfaceWhiteList>$interfaces</interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="radio" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>radio</transport_id>
      </userTransports>
      <!-- Discovery must fit one frame too, even inside a VPN. -->
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.max_message_size</name><value>1392</value></property>
        </properties>
      </propertiesPolicy>
      <builtin>
        <metatrafficUnicastLocatorList>$own</metatrafficUnicastLocatorList>
        <initialPeersList>$peers</initialPeersList>
        <discovery_config>
          <!-- Packets flow again at once after an outage shorter than the lease. After a longer one, the two sides
               must first find each other, which the next announcement starts. -->
          <leaseDuration><sec>10</sec></leaseDuration>
          <leaseAnnouncement><sec>1</sec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
